import { toJson } from "../backend/envelope.js";
import { checkNumber, checkOptions, checkString, unlessIndex, wrongArgument } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";
import { inTurn } from "../support/queue.js";
import { quietly } from "../support/report.js";
import { MAX_LOG_BYTES } from "./constants.js";
import { asyncCalls, calls, folder } from "./core.js";
import { clampReason } from "./functions.js";
import { logPath } from "./places.js";

/** @typedef {Record<string, any>} LogEntry */

/**
 * Adds an entry, with its `reason` clamped, and rotates the log if it has grown too large.
 * @param {string} markerDir
 * @param {LogEntry} entry
 */
export async function appendLog(markerDir, entry) {
  const dir = folder(markerDir);
  const clamped = entry?.reason === undefined ? entry : { ...entry, reason: clampReason(entry.reason) };
  const line = quietly(() => `${toJson(clamped)}`);
  if (line === undefined) return;
  await inTurn(`log ${logPath(dir)}`, () => asyncCalls.appendLog(dir, line, MAX_LOG_BYTES));
}

/**
 * Cuts a log that is past `MAX_LOG_BYTES` down to its newest `MAX_LOG_ENTRIES` lines.
 * @param {string} targetLogPath
 */
export async function rotateLogIfNeeded(targetLogPath) {
  const path = quietly(() => checkPath("targetLogPath", targetLogPath));
  if (path) await inTurn(`log ${path}`, () => asyncCalls.rotateLogIfNeeded(path, MAX_LOG_BYTES));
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
  const { limit = Infinity, since, file } = checkOptions(unlessIndex(query), "limit", "since", "file");
  checkNumber("limit", limit, { whole: true });
  const earliest = since instanceof Date ? since.getTime() : since;
  if (earliest !== undefined && (typeof earliest !== "number" || Number.isNaN(earliest))) {
    throw wrongArgument("since", "a Date or epoch milliseconds", since);
  }
  const wanted = file === undefined ? null : toJson(checkString("file", file));
  return calls.readLog(folder(markerDir), limit, { since: earliest, file: wanted });
}
