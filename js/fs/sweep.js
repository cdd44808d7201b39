import { asyncCalls, calls } from "../backend/primitives.js";
import { checkExactOptions, checkNumber, unlessIndex, wrongArgument } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";

/**
 * @typedef {object} SweepOptions
 * @property {number} [maxAgeMs] Files older than this go.
 * @property {number} [maxFiles] The oldest files go until this many are left.
 * @property {number} [maxEntries] How many files one sweep looks at, by default 1000 more than `maxFiles`.
 * @property {number} [maxRemovals] How many files one sweep removes, 200 by default.
 * @property {readonly string[]} [prefixes] Only names with one of these beginnings count.
 * @property {readonly string[]} [suffixes] Only names with one of these endings count.
 * @property {number} [probability] The chance that the sweep runs at all, 1 by default.
 */

/** @typedef {{ sampled: boolean, scanned: number, removed: number }} SweepReport */

/**
 * @param {string} name
 * @param {readonly string[] | undefined} affixes
 */
function checkAffixes(name, affixes) {
  const isAffix = (/** @type {unknown} */ affix) => typeof affix === "string" && !affix.includes("\0");
  if (affixes === undefined || (Array.isArray(affixes) && affixes.every(isAffix))) return affixes;
  throw wrongArgument(name, "an array of strings", affixes);
}

/** @param {SweepOptions} [options] */
function checked(options) {
  const { maxAgeMs, maxFiles, maxEntries, maxRemovals, prefixes, suffixes, probability } = checkExactOptions(
    unlessIndex(options),
    "maxAgeMs",
    "maxFiles",
    "maxEntries",
    "maxRemovals",
    "prefixes",
    "suffixes",
    "probability",
  );
  return {
    maxAgeMs: checkNumber("maxAgeMs", maxAgeMs),
    maxFiles: checkNumber("maxFiles", maxFiles, { whole: true }),
    maxEntries: checkNumber("maxEntries", maxEntries, { whole: true }),
    maxRemovals: checkNumber("maxRemovals", maxRemovals, { whole: true }),
    probability: checkNumber("probability", probability, { max: 1 }),
    prefixes: checkAffixes("prefixes", prefixes),
    suffixes: checkAffixes("suffixes", suffixes),
  };
}

/**
 * Removes a folder's old files. Each sweep does bounded work, yet repeated sweeps reach every file.
 * @param {string | URL} dir
 * @param {SweepOptions} [options]
 * @returns {Promise<SweepReport>}
 */
export const sweepDir = async (dir, options) => asyncCalls.sweepDir(checkPath("dir", dir), checked(options));

/**
 * The sync version of `sweepDir`.
 * @param {string | URL} dir
 * @param {SweepOptions} [options]
 * @returns {SweepReport}
 */
export const sweepDirSync = (dir, options) => calls.sweepDir(checkPath("dir", dir), checked(options));
