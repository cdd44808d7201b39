//! What the codex-pair plugin keeps under `.codex-pair/`, one module for each concept.
//!
//! A function that returns no `Result` is best-effort: it must never break a hook, so it hides its
//! errors in [`Io::note`](crate::Io::note).

pub mod acks;
pub mod cache;
pub mod doctor;
pub mod failures;
pub mod inflight;
pub mod layout;
pub mod log;
pub mod log_follow;
mod log_line;
pub mod log_reader;
pub mod pause;
pub mod plugin;
pub mod reason;
pub mod repetitions;
pub mod status;

pub use layout::Project;
