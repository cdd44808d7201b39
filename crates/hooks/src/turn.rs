//! Identifies the current turn of a conversation.

use codex_pair_core::format::{Encoding, Json, lines};
use codex_pair_core::sys::{Access, Io, Result};
use memchr::memmem;

const USER_MARKER: &str = r#""type":"user""#;

/// Only the end of a transcript is read, so that a long one costs no more than a short one.
const TAIL_BYTES: u64 = 1 << 20;

/// How many of the user's messages the end of a transcript holds.
pub async fn count_user_lines(io: &Io, path: &str) -> Result<usize> {
    let (file, stat) = io.open_regular(path, Access::Read, 0).await?;
    let encoding = lines::encoding_of(io, &file).await?;
    let unit = if encoding == Encoding::Utf8 { 1 } else { 2 };
    let start = stat.size.saturating_sub(unit * TAIL_BYTES).next_multiple_of(unit);
    let tail = file.read_at(io, start, (stat.size - start) as usize).await?;
    Ok(memmem::find_iter(&lines::to_utf8(encoding, &tail), USER_MARKER).count())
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
