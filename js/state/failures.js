import { callQuietly } from "./core.js";
import { clampReason } from "./functions.js";

/**
 * How many reviews have failed in a row.
 * @param {string} markerDir
 * @returns {number}
 */
export const readFailureCount = (markerDir) => callQuietly(0, "readFailureCount", markerDir);

/**
 * Counts one more failure.
 * @param {string} markerDir
 * @param {unknown} reason
 * @returns {number} The new count.
 */
export const recordReviewFailure = (markerDir, reason) =>
  callQuietly(1, "recordReviewFailure", markerDir, JSON.stringify(clampReason(String(reason))));

/** @param {string} markerDir */
export function clearReviewFailures(markerDir) {
  callQuietly(null, "clearReviewFailures", markerDir);
}
