import { asyncCalls, calls } from "../backend/primitives.js";
import { checkLinks, checkOptions, unlessIndex } from "../support/arguments.js";
import { isMissing } from "../support/missing.js";
import { checkPath } from "../support/paths.js";

/**
 * @template T
 * @typedef {object} ReadJsonOptions
 * @property {T} [fallback] Stands for a missing, empty or damaged file. It may be `undefined`.
 * @property {boolean} [followSymlinks] With `false`, a `path` that is itself a symbolic link is `ELOOP`.
 */

/**
 * The arguments of the call, if one is needed, and what to make of its result.
 * @param {unknown} path
 * @param {ReadJsonOptions<any>} [options]
 */
function jsonRequest(path, options) {
  const file = checkPath("path", path);
  const known = checkOptions(unlessIndex(options), "fallback", "followSymlinks");
  const args = /** @type {const} */ ([file, checkLinks(known.followSymlinks), "fallback" in known]);
  return {
    args: "fallback" in known && isMissing(file) ? undefined : args,
    /** @param {string} [text] The value as JSON, or empty if there is none. */
    settle: (text) => (text ? JSON.parse(text) : known.fallback),
  };
}

/**
 * A JSON file's value, however it was saved, and with any comments and trailing commas. It takes no lock and
 * creates nothing. Without a `fallback`, a missing file is `ENOENT`, and an empty or damaged one `EBADJSON`.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonOptions<T>} [options]
 * @returns {Promise<T>}
 */
export async function readJson(path, options) {
  const { args, settle } = jsonRequest(path, options);
  return settle(args && (await asyncCalls.readJson(...args)));
}

/**
 * The sync version of `readJson`.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonOptions<T>} [options]
 * @returns {T}
 */
export function readJsonSync(path, options) {
  const { args, settle } = jsonRequest(path, options);
  return settle(args && calls.readJson(...args));
}
