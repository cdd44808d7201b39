//! The logic of `codex-pair-state`, written once as `async fn`s over a [`Host`](sys::Host).
//!
//! Nothing here touches a file system, a clock or a source of randomness by itself. Each layer
//! imports only from those below it:
//!
//! - [`state`]: what the codex-pair plugin keeps under `.codex-pair/`.
//! - [`store`]: what any hook remembers between its runs.
//! - [`fs`], then [`lock`]: the writes and locks offered to every hook author.
//! - [`owner`]: who made a file, and whether they still live.
//! - [`format`](mod@format): JSON, text, lines, time and hashes.
//! - [`sys`]: the host, and [`Io`](sys::Io), which retries its transient errors.

#[cfg(feature = "conformance")]
pub mod conformance;
pub mod format;
pub mod fs;
pub mod lock;
pub mod owner;
pub mod state;
pub mod store;
pub mod sys;
