//! The limit on the length of a reason.

use crate::format::text;

/// The most bytes of a reason that are stored.
pub const MAX_REASON_BYTES: usize = 3500;

/// A long reason cut to size, with a note of how much is missing. `None` if it fits as it is.
pub fn clamp(reason: &str) -> Option<String> {
    let kept = text::head(reason, MAX_REASON_BYTES);
    let dropped = reason.len() - kept.len();
    (dropped > 0).then(|| format!("{kept}…({dropped}b truncated)"))
}
