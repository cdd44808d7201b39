import { pureFunctions } from "../internal/pure.js";
import { call } from "./core.js";

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(call);
