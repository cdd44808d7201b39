import { toJson } from "../backend/envelope.js";
import { calls, folder, ifFolder } from "./core.js";
import { clampReason } from "./functions.js";
import { readPluginVersion } from "./plugin.js";

/**
 * @typedef {object} AutoPause
 * @property {number} [v]
 * @property {"quota" | "failures"} kind
 * @property {string} reason
 * @property {string} [resetHint]
 * @property {string} [pluginVersion]
 * @property {string} [at]
 * @property {undefined} [manual]
 */

/**
 * @typedef {object} ManualPause
 * @property {true} manual
 * @property {string} [unreadable] The error code of a sentinel that is there but cannot be read.
 * @property {undefined} [v]
 * @property {undefined} [kind]
 * @property {undefined} [reason]
 * @property {undefined} [resetHint]
 * @property {undefined} [pluginVersion]
 * @property {undefined} [at]
 */

/** @typedef {AutoPause | ManualPause} PauseInfo */

/**
 * @param {string} markerDir
 * @returns {boolean}
 */
export const isPaused = (markerDir) => ifFolder(markerDir, calls.isPaused) ?? false;

/**
 * @param {string} markerDir
 * @returns {PauseInfo | null}
 */
export const readPauseInfo = (markerDir) => ifFolder(markerDir, calls.readPauseInfo) ?? null;

/**
 * Pauses, unless there is a pause already. Of several callers exactly one gets `true`.
 * @param {string} markerDir
 * @param {{ kind: "quota" | "failures", reason: unknown, resetHint?: string | null }} cause
 * @returns {boolean}
 */
export function writeAutoPause(markerDir, { kind, reason, resetHint }) {
  const cause = {
    kind: toJson(kind),
    reason: toJson(clampReason(String(reason))),
    resetHint: toJson(resetHint || undefined),
    pluginVersion: toJson(readPluginVersion() || undefined),
  };
  return ifFolder(markerDir, calls.writeAutoPause, cause) ?? false;
}

/**
 * Ends an automatic pause and clears the failure count. A manual pause stays.
 * @param {string} markerDir
 * @param {{ kind?: string | undefined, at?: string | undefined } | null} [expected] The pause that the caller judged. Any other stays.
 * @returns {boolean}
 */
export function clearAutoPause(markerDir, expected) {
  // `===` never holds between a stored value and an object, which `toJSON` could turn into a string.
  const scalar = (/** @type {unknown} */ value) =>
    Object(value) === value || typeof value === "bigint" ? {} : value;
  const judged = expected &&
    typeof expected === "object" && { kind: scalar(expected.kind), at: scalar(expected.at) };
  return ifFolder(markerDir, calls.clearAutoPause, judged ? toJson(judged) : null) ?? false;
}

/**
 * Pauses until someone resumes. It replaces an automatic pause, and throws if it cannot.
 * @param {string} markerDir
 * @returns {boolean} `false` if it was paused by hand already.
 */
export const pauseManually = (markerDir) => calls.pauseManually(folder(markerDir));

/**
 * Ends any pause, clears the failure count and frees the locks of dead holders. It throws if it cannot.
 * @param {string} markerDir
 * @returns {boolean} Whether there was a pause.
 */
export const resume = (markerDir) => calls.resume(folder(markerDir));
