import { toJson } from "../backend/envelope.js";
import { calls, ifFolder } from "./core.js";
import { clampReason } from "./functions.js";

/**
 * How many reviews have failed in a row.
 * @param {string} markerDir
 * @returns {number}
 */
export const readFailureCount = (markerDir) => ifFolder(markerDir, calls.readFailureCount) ?? 0;

/**
 * Counts one more failure.
 * @param {string} markerDir
 * @param {unknown} reason
 * @returns {number} The new count.
 */
export const recordReviewFailure = (markerDir, reason) =>
  ifFolder(markerDir, calls.recordReviewFailure, toJson(clampReason(String(reason)))) ?? 1;

/** @param {string} markerDir */
export function clearReviewFailures(markerDir) {
  ifFolder(markerDir, calls.clearReviewFailures);
}
