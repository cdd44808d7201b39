import { asyncCalls, calls } from "../backend/primitives.js";
import { checkLinks, checkNumber, checkOptions, unlessIndex } from "../support/arguments.js";
import { isMissing } from "../support/missing.js";
import { checkPath } from "../support/paths.js";

/**
 * @template T
 * @typedef {object} ReadJsonOptions
 * @property {T} [fallback] Stands for a missing, empty or damaged file. It may be `undefined`.
 * @property {boolean} [followSymlinks] With `false`, a `path` that is itself a symbolic link is `ELOOP`.
 */

/**
 * @typedef {object} ReadJsonLinesOptions
 * @property {number | undefined} [limit] The most entries to give. By default, all.
 * @property {number | undefined} [from] An earlier `next`. Without it, the entries are the newest.
 */

/**
 * @template [T=unknown]
 * @typedef {object} JsonLines
 * @property {T[]} entries Oldest first.
 * @property {number} damagedLines How many lines among them are not JSON.
 * @property {number} next The byte offset to pass as `from`, for what comes after them.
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
    /** @param {import("../generated/calls.js").Content} [content] */
    settle: (content) => (content?.found === "value" ? content.value : known.fallback),
  };
}

/**
 * A JSON file's value, however it was saved. It takes no lock and creates nothing. Without a `fallback`,
 * a missing file is `ENOENT`, and an empty or damaged one `EBADJSON`.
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
 * The sync twin of `readJson`.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonOptions<T>} [options]
 * @returns {T}
 */
export function readJsonSync(path, options) {
  const { args, settle } = jsonRequest(path, options);
  return settle(args && calls.readJson(...args));
}

/**
 * @param {unknown} path
 * @param {ReadJsonLinesOptions} [options]
 */
function linesRequest(path, options) {
  const { limit, from } = checkOptions(unlessIndex(options), "limit", "from");
  return /** @type {const} */ ([
    checkPath("path", path),
    checkNumber("limit", limit, { whole: true }) ?? Infinity,
    checkNumber("from", from, { whole: true }),
  ]);
}

/**
 * Entries of a log or a transcript of any size: the newest, or those after `from`. A missing file has none.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonLinesOptions} [options]
 * @returns {Promise<JsonLines<T>>}
 */
export const readJsonLines = async (path, options) =>
  asyncCalls.readJsonLines(...linesRequest(path, options));

/**
 * The sync twin of `readJsonLines`.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonLinesOptions} [options]
 * @returns {JsonLines<T>}
 */
export const readJsonLinesSync = (path, options) => calls.readJsonLines(...linesRequest(path, options));
