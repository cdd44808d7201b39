//! Who made a file, and whether they still live.
//!
//! A pid means something only inside a *domain*: one host, and on Linux one boot and one pid
//! namespace. No process is pronounced dead across domains, except that everything from an earlier
//! boot of this host is. On Linux a start time tells a process from a later one with the same pid.

mod identity;
mod liveness;
pub(crate) mod sibling;
mod tag;
pub mod temp;

pub use identity::identify;
pub use liveness::{Liveness, is_gone};
pub(crate) use tag::Tag;
pub use temp::Content;
pub(crate) use temp::TempFile;
