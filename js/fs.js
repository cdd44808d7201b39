// `codex-pair-state/fs`: retries, atomic writes and housekeeping for hooks.

export * from "./fs/append.js";
export * from "./fs/json.js";
export * from "./fs/lines.js";
export * from "./fs/payload.js";
export * from "./fs/read.js";
export * from "./fs/retry.js";
export * from "./fs/sweep.js";
export * from "./fs/write.js";
