// `readJsonLines`: the core finds the place and gives blocks of lines, which are parsed here.

import { asyncCalls, calls } from "../backend/primitives.js";
import { checkNumber, checkOptions, unlessIndex } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";
import { inTurn } from "../support/queue.js";

/** A read keeps its file open, so async reads wait in this many queues. Thousands at once would be EMFILE. */
const MAX_OPEN_FILES = 8;
let started = 0;

/**
 * @typedef {object} ReadJsonLinesOptions
 * @property {number | undefined} [limit] The most entries to give. By default, all.
 * @property {string | number | undefined} [from] An earlier `next`, or a byte offset. Without it, the entries are the newest.
 */

/**
 * @template [T=unknown]
 * @typedef {object} JsonLines
 * @property {T[]} entries Oldest first.
 * @property {number} damagedLines How many lines among them are not JSON.
 * @property {string} next Pass it as `from` for what comes after them, wherever they then stand in the file.
 * @property {number} offset The byte offset after them.
 * @property {boolean} restarted The place of `from` was not found, so the entries are from the start, and may repeat earlier ones.
 */

/**
 * The arguments that open the file, and a page to fill from it.
 * @param {unknown} path
 * @param {ReadJsonLinesOptions} [options]
 */
function request(path, options) {
  const given = checkOptions(unlessIndex(options), "limit", "from");
  const file = checkPath("path", path);
  const limit = checkNumber("limit", given.limit, { whole: true }) ?? Infinity;
  const from = checkFrom(given.from);
  const page = { entries: /** @type {any[]} */ ([]), damagedLines: 0 };
  return {
    args: /** @type {const} */ ([file, from, limit]),
    page,
    // Without `from`, the core has applied the limit in choosing where to start.
    wanted: () => (from === undefined ? Infinity : limit - page.entries.length),
  };
}

/** @param {unknown} from */
function checkFrom(from) {
  if (typeof from === "string") return from;
  const offset = checkNumber("from", from, { whole: true });
  return offset === undefined ? undefined : String(Math.min(offset, Number.MAX_SAFE_INTEGER));
}

/**
 * Adds a block of lines to the page. `false` for the empty block that ends them.
 * @param {{ entries: unknown[], damagedLines: number }} page
 * @param {string} block
 */
function addLines(page, block) {
  for (const line of block.split("\n").slice(0, -1)) {
    try {
      page.entries.push(JSON.parse(line));
    } catch {
      page.damagedLines++;
    }
  }
  return block !== "";
}

/**
 * Entries of a log or a transcript of any size: the newest, or those after `from`. A missing file has none.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonLinesOptions} [options]
 * @returns {Promise<JsonLines<T>>}
 */
export async function readJsonLines(path, options) {
  const { args, page, wanted } = request(path, options);
  return inTurn(`lines:${started++ % MAX_OPEN_FILES}`, async () => {
    const reader = await asyncCalls.openLines(...args);
    while (addLines(page, await asyncCalls.readLines(reader, wanted())));
    return { ...page, ...(await asyncCalls.closeLines(reader)) };
  });
}

/**
 * The sync version of `readJsonLines`.
 * @template [T=unknown]
 * @param {string | URL} path
 * @param {ReadJsonLinesOptions} [options]
 * @returns {JsonLines<T>}
 */
export function readJsonLinesSync(path, options) {
  const { args, page, wanted } = request(path, options);
  const reader = calls.openLines(...args);
  while (addLines(page, calls.readLines(reader, wanted())));
  return { ...page, ...calls.closeLines(reader) };
}
