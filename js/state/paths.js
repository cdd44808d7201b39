// The paths whose names are hashes, which the core computes.

import { checkData, checkString } from "../support/arguments.js";
import { nodePath } from "../support/builtins.js";
import { calls } from "./core.js";
import { acksRoot, cacheRoot, inflightRoot, repetitionsShardsRoot } from "./places.js";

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
