// `codex-pair-state`: the state of the codex-pair plugin, under `.codex-pair/`.

export * from "./state/acks.js";
export * from "./state/cache.js";
export * from "./state/constants.js";
export * from "./state/failures.js";
export * from "./state/functions.js";
export * from "./state/inflight.js";
export * from "./state/log.js";
export * from "./state/paths.js";
export * from "./state/pause.js";
export * from "./state/places.js";
export * from "./state/plugin.js";
export * from "./state/repetitions.js";
export * from "./state/status.js";
