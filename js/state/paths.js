// Where things lie, spelled as the caller spelled the project's folder.

import { checkData, checkString } from "../internal/arguments.js";
import { nodePath } from "../internal/builtins.js";
import * as names from "./constants.js";
import { calls } from "./core.js";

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

/**
 * @param {string} markerDir
 * @param {string} hash
 */
export const ackShardPath = (markerDir, hash) =>
  nodePath.join(acksRoot(markerDir), calls.ackName(String(hash)));

/**
 * @param {string} markerDir
 * @param {string} filePath
 */
export const inflightLockPath = (markerDir, filePath) =>
  nodePath.join(inflightRoot(markerDir), calls.inflightName(checkData("filePath", filePath)));

/**
 * @param {string} markerDir
 * @param {string} file
 */
export const repetitionsShardPath = (markerDir, file) =>
  nodePath.join(repetitionsShardsRoot(markerDir), calls.repetitionsName(String(file)));

/**
 * A key that would lead out of the cache is replaced by its hash.
 * @param {string} markerDir
 * @param {string} cacheKey
 */
export const cachePathFor = (markerDir, cacheKey) =>
  nodePath.join(cacheRoot(markerDir), ...calls.cacheNames(checkString("cacheKey", cacheKey)));
