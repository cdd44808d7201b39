//! JSON that stays text.
//!
//! A trip through a tree of values changes lone surrogates, the order of keys and the spelling of
//! numbers. So what callers and people wrote is a [`Json`], which serde writes out as it came.

mod commented;
mod file;
mod layout;
mod map;
mod rebase;
mod scan;
mod splice;
mod tree;
mod value;
mod write;

pub use commented::{Commented, MAX_DOCUMENT_BYTES};
pub(crate) use file::parse_file;
pub use file::{read, read_or_log, require_lossless};
pub use layout::pretty;
pub use map::Map;
pub use rebase::rebase;
pub(crate) use splice::require_room;
pub(crate) use tree::same_tokens;
pub use tree::{Node, Object, Tree};
pub use value::{Json, JsonBuf, MAX_DEPTH, Members, syntax_error};
pub use write::{JsNumber, array_of, object, object_of, to_json, to_text};
