//! The limit on the length of a reason, which is the text that says why a review failed or was skipped.

/// The most bytes of a reason that are stored.
pub const MAX_REASON_BYTES: usize = 3500;

/// A long reason cut to size, with a note of how much is missing. `None` if it fits as it is.
pub fn clamp(reason: &str) -> Option<String> {
    let (kept, dropped) = reason.split_at(reason.floor_char_boundary(MAX_REASON_BYTES));
    (!dropped.is_empty()).then(|| format!("{kept}…({}b truncated)", dropped.len()))
}
