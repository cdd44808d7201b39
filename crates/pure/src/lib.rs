//! The logic that needs no file, clock or process. The core uses it, and so does `codex-pair-state/pure`.

pub mod hash;
pub mod reason;
pub mod resume;
pub mod review;
