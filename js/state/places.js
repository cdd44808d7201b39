// The fixed paths of a project, joined to the caller's `markerDir` as it was given. The front has them too.

import { checkString } from "../support/arguments.js";
import { nodePath } from "../support/builtins.js";
import * as names from "./constants.js";

/**
 * @param {string[]} place
 * @returns {(markerDir: string) => string}
 */
const pathOf =
  (...place) =>
  (markerDir) =>
    nodePath.join(checkString("markerDir", markerDir), names.PAIR_ROOT_DIR, ...place);

export const pairRoot = pathOf();
export const contextPath = pathOf(names.CONTEXT_FILENAME);
export const ignorePath = pathOf(names.IGNORE_FILENAME);
export const includePath = pathOf(names.INCLUDE_FILENAME);
export const logPath = pathOf(names.LOG_FILENAME);
export const cacheRoot = pathOf(names.CACHE_DIR);
export const stateRoot = pathOf(names.STATE_DIR);
export const pausePath = pathOf(names.STATE_DIR, names.PAUSE_SENTINEL_FILE);
export const failuresPath = pathOf(names.STATE_DIR, names.FAILURES_FILENAME);
export const acksPath = pathOf(names.STATE_DIR, names.ACKS_FILENAME);
export const acksRoot = pathOf(names.STATE_DIR, names.ACKS_DIR);
export const inflightRoot = pathOf(names.STATE_DIR, names.INFLIGHT_DIR);
export const repetitionsPath = pathOf(names.STATE_DIR, names.REPETITIONS_FILENAME);
export const repetitionsShardsRoot = pathOf(names.STATE_DIR, names.REPETITIONS_SHARDS_DIR);
