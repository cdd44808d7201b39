// `codex-pair-state/hooks`: what a coding agent's hooks keep asking, answered from the files that Python hooks use too.

export * from "./hooks/autocompact.js";
export * from "./hooks/build-phase.js";
export * from "./hooks/files.js";
export * from "./hooks/guard.js";
export * from "./hooks/settings.js";
export * from "./hooks/stryker.js";
export * from "./hooks/telemetry.js";
export * from "./hooks/turn.js";
export * from "./input.js";
