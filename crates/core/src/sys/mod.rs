//! The host, and the one way to it.

mod error;
mod file;
mod folder;
mod host;
mod io;
pub mod path;
mod process;
pub mod retry;
mod stopwatch;

pub use self::{error::*, file::*, host::*, io::*, process::*};
pub(crate) use self::{folder::*, stopwatch::*};
