//! The review log.

mod line;
mod read;
mod write;

pub use line::recover;
pub use read::{Entries, Excerpt, Matcher, Query, read};
pub use write::{MAX_ENTRIES, RESOURCE, append, rotate};
