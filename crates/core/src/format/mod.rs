//! How data is spelled in files.

pub mod hash;
pub mod json;
pub mod lines;
pub mod text;
pub mod time;

pub use json::{JsNumber, Json, JsonBuf, Map};
pub use lines::Kept;
pub(crate) use lines::{Backwards, Ending};
pub use text::Encoding;
