//! Times as text. In memory they are epoch milliseconds.

use time::UtcDateTime;

use super::json::Json;
use crate::sys::{Io, Op, Reply};

/// Epoch milliseconds as `Date.prototype.toISOString` writes them.
pub fn iso(ms: u64) -> String {
    let time = UtcDateTime::from_unix_timestamp((ms / 1000) as i64).unwrap_or(UtcDateTime::MAX);
    let ((year, month, day), (hour, minute, second)) = (time.to_calendar_date(), time.as_hms());
    format!("{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", month as u8, ms % 1000)
}

/// A stored date as `new Date(value)` reads a string or a number, or `None` if it is no date.
pub async fn parse(io: &Io, value: Option<Json<'_>>) -> Option<f64> {
    let Some(text) = value?.string() else { return value?.number() };
    match parse_iso(&text) {
        None => io.perform_once(Op::ParseDate { text: &text }).await.ok().map(Reply::time),
        ours => ours,
    }
    .filter(|ms| ms.is_finite())
}

/// Reads what [`iso`] writes, which saves nearly every date the trip to JavaScript.
fn parse_iso(text: &str) -> Option<f64> {
    let is_ours = text.len() == 24 && text.ends_with('Z') && !text.contains(":60");
    let time = UtcDateTime::parse(text, &time::format_description::well_known::Rfc3339).ok()?;
    is_ours.then(|| (time.unix_timestamp() * 1000 + i64::from(time.millisecond())) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_dates_around_leap_days() {
        for (ms, text) in [
            (0, "1970-01-01T00:00:00.000Z"),
            (951_868_799_999, "2000-02-29T23:59:59.999Z"),
            (1_798_761_599_001, "2026-12-31T23:59:59.001Z"),
            (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
        ] {
            assert_eq!(iso(ms), text);
            assert_eq!(parse_iso(text), Some(ms as f64));
        }
        assert_eq!(parse_iso("2026-12-31T23:59:59+0200"), None);
    }
}
