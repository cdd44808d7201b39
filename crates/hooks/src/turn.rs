//! Telling one turn of a conversation from the next.

use codex_pair_core::host::Access;
use codex_pair_core::json::Json;
use codex_pair_core::text::Encoding;
use codex_pair_core::{Io, Result};
use memchr::memmem;

const USER_MARKER: &str = r#""type":"user""#;

/// Only the end of a transcript is read, so that a long one costs no more than a short one.
const TAIL_BYTES: u64 = 1 << 20;

/// How many of the user's messages the end of a transcript holds.
pub async fn count_user_lines(io: &Io, path: &str) -> Result<usize> {
    let (file, stat) = io.open_regular(path, Access::Read, 0).await?;
    let (encoding, _) = Encoding::detect(&file.read_at(io, 0, 4).await?);
    let is_wide = encoding != Encoding::Utf8;
    let len = stat.size.min(if is_wide { 2 * TAIL_BYTES } else { TAIL_BYTES });
    let tail = file.read_at(io, stat.size - len, len as usize).await?;
    let count = |encoding: Encoding| memmem::find_iter(&tail, &encoding.encode(USER_MARKER)).count();
    // The agent appends UTF-8, whatever an editor has made of the lines before.
    Ok(count(Encoding::Utf8) + if is_wide { count(encoding) } else { 0 })
}

/// Whether `sentinel` was written in the turn with this transcript and counter.
pub fn matches(sentinel: Json<'_>, transcript_id: Json<'_>, turn_counter: f64) -> bool {
    let members = sentinel.members();
    let same_transcript = match members.get("transcript_id") {
        Some(id) if id.is_string() => id.same_scalar(transcript_id),
        Some(id) if !matches!(id.text(), "null" | "false" | "0" | "[]" | "{}") => {
            id.number().is_some() && transcript_id.is(id.text())
        }
        _ => transcript_id.is(""),
    };
    same_transcript && members.get("turn_counter").and_then(whole_number) == Some(turn_counter)
}

/// The counter may be written by a shell script or by hand, so a string of digits will do.
fn whole_number(value: Json<'_>) -> Option<f64> {
    match (value.text(), value.string()) {
        (_, Some(digits)) => digits.trim().parse::<i64>().ok().map(|number| number as f64),
        ("true", _) => Some(1.0),
        ("false", _) => Some(0.0),
        _ => value.number().map(f64::trunc),
    }
}
