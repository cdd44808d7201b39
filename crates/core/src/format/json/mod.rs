//! JSON that stays text.
//!
//! A trip through a tree of values changes lone surrogates, the order of keys and the spelling of
//! numbers. So what callers and people wrote is a [`Json`], which serde writes out as it came.

mod file;
mod layout;
mod map;
mod scan;
mod splice;
mod value;
mod write;

pub(crate) use file::parse_file;
pub use file::{read, read_or_log};
pub use layout::pretty;
pub use map::Map;
pub(crate) use splice::{Style, splice};
pub use value::{Json, JsonBuf, MAX_DEPTH, Members, syntax_error};
pub use write::{JsNumber, object, to_json, to_text};
