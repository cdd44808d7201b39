// `codex-pair-state/pure`: the functions that touch no file, on WASM alone.

import wasm from "wasm:state";
import { stateCalls } from "./generated/calls.js";
import { open } from "./internal/envelope.js";
import { pureFunctions } from "./internal/pure.js";
import { loadWasm } from "./internal/wasm/load.js";

/** @type {import("./internal/envelope.js").Binding | undefined} */
let binding;

const calls = stateCalls((name, args) => {
  binding ??= loadWasm(wasm);
  return open(binding.call(name, args));
});

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(calls);
