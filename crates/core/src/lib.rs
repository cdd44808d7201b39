//! The logic of `codex-pair-state`, written once as `async fn`s over a [`Host`](host::Host).
//!
//! Nothing here touches a file system, a clock or a source of randomness by itself. Every such need
//! is an [`Op`](host::Op) that goes through [`Io`], which retries transient errors.
//!
//! - [`state`]: what the codex-pair plugin keeps under `.codex-pair/`.
//! - `claim`: the lock that guards our own read-modify-write steps.
//! - [`lock`] and [`fs`]: the locks and writes offered to every hook author.

mod claim;
mod error;
mod file;
pub mod fs;
pub mod hash;
pub mod host;
mod io;
pub mod json;
mod lines;
pub mod lock;
pub mod owner;
pub mod path;
pub mod retry;
mod session;
mod staged;
pub mod state;
mod tag;
pub mod text;
pub mod time;

pub use error::{Code, Error, Result};
pub use file::{File, MAX_FILE_BYTES};
pub use io::Io;
pub use session::Session;
