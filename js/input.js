// `codex-pair-state/input`: the event that an agent sends to a hook.
// It loads no backend, since a hook ignores most of its events and should then cost nothing.

export * from "./input/edits.js";
export * from "./input/read.js";
