//! The hook helpers of `codex-pair-state/hooks`.
//!
//! They share their files with the Python hooks that they replace. Most are best-effort, because a
//! hook that crashes on a damaged file gets in the way of every tool call.

pub mod autocompact;
pub mod build_phase;
mod date;
pub mod files;
pub mod guard;
pub mod settings;
mod shell;
pub mod stryker;
pub mod telemetry;
pub mod turn;
