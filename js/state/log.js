import {
  checkNumber,
  checkOptions,
  checkPath,
  checkString,
  unlessIndex,
  wrongArgument,
} from "../internal/arguments.js";
import { quietly } from "../internal/report.js";
import { inTurn } from "../internal/turns.js";
import { MAX_LOG_BYTES } from "./constants.js";
import { call, callAsync, folder } from "./core.js";
import { clampReason } from "./functions.js";
import { logPath } from "./paths.js";

/** @typedef {Record<string, any>} LogEntry */

/**
 * Adds an entry, with its `reason` clamped, and rotates the log if it has grown too large.
 * @param {string} markerDir
 * @param {LogEntry} entry
 */
export async function appendLog(markerDir, entry) {
  const dir = folder(markerDir);
  const clamped = entry?.reason === undefined ? entry : { ...entry, reason: clampReason(entry.reason) };
  const line = quietly(() => `${JSON.stringify(clamped)}`);
  if (line === undefined) return;
  await inTurn(`log ${logPath(dir)}`, () => callAsync("appendLog", [dir, line, MAX_LOG_BYTES]));
}

/**
 * Cuts a log that is past `MAX_LOG_BYTES` down to its newest `MAX_LOG_ENTRIES` lines.
 * @param {string} targetLogPath
 */
export async function rotateLogIfNeeded(targetLogPath) {
  const path = quietly(() => checkPath("targetLogPath", targetLogPath));
  if (path) await inTurn(`log ${path}`, () => callAsync("rotateLogIfNeeded", [path, MAX_LOG_BYTES]));
}

/**
 * @typedef {object} LogQuery
 * @property {number} [limit] How many of the newest matches. All by default.
 * @property {Date | number} [since] The earliest `timestamp`.
 * @property {string} [file] The reviewed file, as the entries spell it.
 */

/**
 * Reads the log from its end. `entries` are oldest first. `damagedLines` counts, of the lines that it
 * had to read, those that held anything but whole entries.
 * @param {string} markerDir
 * @param {LogQuery} [query]
 * @returns {{ entries: LogEntry[], damagedLines: number }}
 */
export function readLog(markerDir, query) {
  const { limit = Infinity, since, file } = checkOptions(unlessIndex(query));
  checkNumber("limit", limit, { whole: true });
  const earliest = since instanceof Date ? since.getTime() : since;
  if (earliest !== undefined && (typeof earliest !== "number" || Number.isNaN(earliest))) {
    throw wrongArgument("since", "a Date or epoch milliseconds", since);
  }
  const wanted = file === undefined ? null : JSON.stringify(checkString("file", file));
  /** @type {{ entries: LogEntry[], damagedLines: number }} */
  let { entries, damagedLines } = call("readLog", folder(markerDir), limit, earliest, wanted);
  // The core leaves dates in other spellings to JavaScript, which knows them all.
  if (earliest !== undefined)
    entries = entries.filter((entry) => quietly(() => +new Date(entry.timestamp) >= earliest));
  return { entries: entries.slice(Math.max(0, entries.length - limit)), damagedLines };
}
