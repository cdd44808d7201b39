//! The hook helpers of `codex-pair-state/hooks`.
