// `codex-pair-state/pure`: the functions that touch no file, on WASM alone.

import wasm from "wasm:state";
import { stateCalls } from "./generated/calls.js";
import { open } from "./internal/envelope.js";
import { onFirstCall, unavailable } from "./internal/loading.js";
import { pureFunctions } from "./internal/pure.js";
import { messageOf } from "./internal/report.js";

const { binding } = onFirstCall(() => {
  try {
    return wasm.load();
  } catch (error) {
    throw unavailable(messageOf(error), error);
  }
});

const calls = stateCalls((name, args) => open(binding().call(name, args)));

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(
  calls,
  true,
);
