//! What only the command `codex-pair-state` needs, so that no hook has to load it.

pub mod acks;
pub mod doctor;
pub mod findings;
pub mod follow;
pub mod log;
pub mod nested;
mod new_entries;
mod paths;
pub mod pause;
mod plugin;
mod running;
pub mod stats;
pub mod status;
pub mod store;
pub mod why;
pub mod worktree;
