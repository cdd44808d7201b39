//! JSON that stays text.
//!
//! A trip through a tree of values changes lone surrogates, the order of keys and the spelling of
//! numbers. So [`Json`] is a checked view of the original text, and [`Object`] writes new text around it.

mod layout;
mod read;
mod restyle;
mod scan;
mod write;

pub use layout::pretty;
pub use read::{Json, MAX_DEPTH, Members, syntax_error};
pub(crate) use restyle::restyle;
pub use write::{Object, Raw, ToJson};
