// `codex-pair-state/pure`: the functions that touch no file, on WASM alone.

import wasm from "wasm:state";
import { open } from "./backend/envelope.js";
import { onFirstCall, unavailable } from "./backend/loading.js";
import { stateCalls } from "./generated/calls.js";
import { pureFunctions } from "./pure/functions.js";
import { messageOf } from "./support/report.js";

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
