import { pureFunctions } from "../pure/functions.js";
import { checkData } from "../support/arguments.js";
import { calls } from "./core.js";

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(
  calls,
  checkData,
);
