//! What only the command `codex-pair-state` needs, so that no hook has to load it.

pub mod doctor;
pub mod follow;
pub mod log;
mod news;
pub mod pause;
pub mod status;
