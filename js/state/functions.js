import { pureFunctions } from "../pure/functions.js";
import { calls } from "./core.js";

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(
  calls,
  false,
);
