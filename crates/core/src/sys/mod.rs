//! The operating system as the core sees it: a `Host` performs system calls, and `Io` adds retries and errors.

mod error;
mod file;
mod folder;
mod host;
mod io;
pub mod path;
mod permissions;
mod process;
mod rename;
pub mod retry;
mod stopwatch;

pub use self::{error::*, file::*, host::*, io::*, process::*};
pub(crate) use self::{folder::*, permissions::initial_mode, rename::Blocking, stopwatch::*};
