import { toJson } from "../backend/envelope.js";
import { checkString } from "../support/arguments.js";
import { inTurn } from "../support/queue.js";
import { quietly } from "../support/report.js";
import { asyncCalls, folder, ifFolder } from "./core.js";

/** @typedef {{ high: any[], med: any[], low: any[], [more: string]: any }} Concerns */

/**
 * The review stored under this key in the last ten minutes.
 * @param {string} markerDir
 * @param {string} cacheKey
 * @returns {Promise<Concerns | null>}
 */
export const getCachedConcerns = async (markerDir, cacheKey) =>
  asyncCalls.getCachedConcerns(folder(markerDir), checkString("cacheKey", cacheKey));

/**
 * Stores a review, and evicts all but the newest 50.
 * @param {string} markerDir
 * @param {string} cacheKey
 * @param {Concerns} value
 */
export async function setCachedConcerns(markerDir, cacheKey, value) {
  const [dir, key] = [folder(markerDir), checkString("cacheKey", cacheKey)];
  const json = quietly(() => toJson(value));
  if (json === undefined) return evictCacheOldest(dir);
  await inTurn(`cache ${dir}`, () => asyncCalls.setCachedConcerns(dir, key, json));
}

/** @param {string} markerDir */
export async function evictCacheOldest(markerDir) {
  await ifFolder(markerDir, evict);
}

/** @param {string} dir */
const evict = (dir) => inTurn(`cache ${dir}`, () => asyncCalls.evictCacheOldest(dir));
