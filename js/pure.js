// `codex-pair-state/pure`: the functions that touch no file, on WASM alone.

import wasm from "wasm:state";
import { open } from "./internal/envelope.js";
import { pureFunctions } from "./internal/pure.js";
import { loadWasm } from "./internal/wasm/driver.js";

/** @type {import("./internal/envelope.js").Binding | undefined} */
let binding;

const pure = pureFunctions((name, ...args) => {
  binding ??= loadWasm(wasm);
  return open(binding.call(name, args));
});

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pure;
