//! A capped trail of what went wrong, one file for each session.

use serde::Serialize;

use super::append::{AppendOptions, append_line};
use super::sweep::{SweepCursors, SweepOptions, sweep};
use crate::format::{json, text};
use crate::lock;
use crate::sys::{Io, path};

const SUFFIX: &str = ".jsonl";
const MAX_ID_CHARS: usize = 96;
const MAX_FILES: usize = 200;
const MAX_AGE_MS: f64 = 7.0 * 86_400_000.0;
const SWEEP_PROBABILITY: f64 = 1.0 / 16.0;

/// The file of a session. Whatever its id holds, this is a plain name in `folder`.
pub fn file_path(folder: &str, session_id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-') { c } else { '_' };
    let name: String = session_id.chars().take(MAX_ID_CHARS).map(safe).collect();
    path::join(folder, &[if name.is_empty() { "unknown" } else { &name }, SUFFIX].concat())
}

/// Appends one line of JSON to `file`, which is [`file_path`]'s. It never fails.
pub async fn record(
    io: &Io,
    file: &str,
    json: &str,
    max_bytes: u64,
    lock: &lock::Options,
    cursors: &SweepCursors,
) {
    let options = AppendOptions { max_bytes: Some(max_bytes), mode: None, fail_open: true };
    let line = if json.len() as u64 >= max_bytes { &abridged(json, max_bytes) } else { json };
    io.log_err(append_line(io, file, line, options, lock).await);
    let options = SweepOptions {
        max_age_ms: Some(MAX_AGE_MS),
        max_files: Some(MAX_FILES),
        suffixes: Some(vec![SUFFIX.into()]),
        probability: SWEEP_PROBABILITY,
        ..SweepOptions::default()
    };
    io.log_err(sweep(io, path::parent(file).unwrap_or(file), options, cursors).await);
}

/// Stands for a diagnostic that alone would break the cap. Quoting at most doubles JSON text.
fn abridged(whole: &str, max_bytes: u64) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Abridged<'a> {
        truncated_bytes: usize,
        start: &'a str,
    }
    let start = text::head(whole, (max_bytes / 4).saturating_sub(32) as usize);
    json::to_json(&Abridged { truncated_bytes: whole.len(), start }).into()
}
