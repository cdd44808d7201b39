//! The stop gate, which keeps the agent from ending its turn.

use codex_pair_core::format::hash;

/// How long the gate waits for a lock or a `reviewing/` marker, by default.
pub(crate) const WAITS_FOR_REVIEW_MS: f64 = 860_000.0;
/// After this long the gate takes an edit's worker for dead.
pub(crate) const WAITS_FOR_EDIT_MS: f64 = 600_000.0;

/// The hash under which a concern is acknowledged. `relative` is the file's real path, relative to the project's.
pub(crate) fn concern_hash(relative: &str, text: &str) -> String {
    hash::short_hex(format!("{relative}:{text}").as_bytes())
}

/// The hash under which repetitions are counted. It looks like a [`concern_hash`], but acknowledges nothing.
pub(crate) fn repetition_hash(text: &str) -> String {
    hash::short_hex(text.as_bytes())
}

/// A hash as someone copied it from the gate's message, which has it in brackets.
pub(crate) fn bare_hash(typed: &str) -> String {
    typed.trim().trim_start_matches('[').trim_end_matches(']').trim().to_ascii_lowercase()
}

/// Whether `text` has the shape of a concern's hash, which is that of a lock's name too.
pub(crate) fn is_hash(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
