import { checkString } from "../internal/arguments.js";
import { quietly } from "../internal/report.js";
import { inTurn } from "../internal/turns.js";
import { callAsync, folder } from "./core.js";

/** @typedef {{ high: any[], med: any[], low: any[], [more: string]: any }} Concerns */

/**
 * The review stored under this key in the last ten minutes.
 * @param {string} markerDir
 * @param {string} cacheKey
 * @returns {Promise<Concerns | null>}
 */
export const getCachedConcerns = async (markerDir, cacheKey) =>
  callAsync("getCachedConcerns", [folder(markerDir), checkString("cacheKey", cacheKey)]);

/**
 * Stores a review, and evicts all but the newest 50.
 * @param {string} markerDir
 * @param {string} cacheKey
 * @param {Concerns} value
 */
export async function setCachedConcerns(markerDir, cacheKey, value) {
  const [dir, key] = [folder(markerDir), checkString("cacheKey", cacheKey)];
  const json = quietly(() => JSON.stringify(value));
  if (json === undefined) return evictCacheOldest(dir);
  await inTurn(`cache ${dir}`, () => callAsync("setCachedConcerns", [dir, key, json]));
}

/** @param {string} markerDir */
export async function evictCacheOldest(markerDir) {
  const dir = quietly(() => folder(markerDir));
  if (dir !== undefined) await inTurn(`cache ${dir}`, () => callAsync("evictCacheOldest", [dir]));
}
