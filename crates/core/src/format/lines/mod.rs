//! Files of lines, of any size.

mod backwards;
mod encoding;
mod forwards;
mod write;

pub(crate) use backwards::Backwards;
pub(crate) use encoding::read_wide;
pub use encoding::{encoding_of, to_utf8};
pub use forwards::for_each;
pub(crate) use forwards::{Line, scan};
pub use write::Kept;
pub(crate) use write::{Ending, append, ending};
