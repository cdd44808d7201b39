export * from "codex-pair-state";
