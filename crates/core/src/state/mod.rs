//! What the codex-pair plugin keeps under `.codex-pair/`: the layout, transactions, then each concept.
//!
//! A function that returns no `Result` is best-effort: it must never break a hook, so it hands its
//! errors to [`Io::log`](crate::sys::Io::log).

pub mod acks;
pub mod cache;
pub mod failures;
pub mod inflight;
pub mod layout;
pub mod log;
pub mod pause;
pub mod plugin;
pub mod repetitions;
pub mod status;
pub mod transaction;

pub use codex_pair_pure::reason;
pub use layout::Project;
pub use transaction::{Draft, Shape, Transaction, transact};
