// Finding log entries, and the parts of one that `status` and `log` both show.

import { readLog } from "../state.js";
import { shortPath } from "./project.js";
import { oneLine } from "./text.js";

/** @import { LogEntry } from "../state/log.js" */

/**
 * The newest `count` entries that are `wanted`, oldest first. It reads about as far back as it must.
 * @param {string} project
 * @param {number} count
 * @param {(entry: LogEntry) => boolean} wanted
 * @param {number} [since]
 */
export function newestEntries(project, count, wanted, since) {
  for (let limit = count; ; limit *= 16) {
    const { entries, damagedLines } = readLog(project, { limit, since });
    const found = entries.filter(wanted);
    if (found.length >= count || entries.length < limit) return { entries: last(count, found), damagedLines };
  }
}

/** @type {(count: number, entries: LogEntry[]) => LogEntry[]} */
export const last = (count, entries) => entries.slice(Math.max(0, entries.length - count));

/** @type {(project: string, entry: { file?: unknown }) => string} */
export const fileOf = (project, { file }) =>
  oneLine(typeof file === "string" ? shortPath(project, file) : file);

/**
 * How many high, medium and low concerns a review raised, if the entry tells.
 * @param {LogEntry} entry
 */
export const countsOf = ({ counts }) =>
  counts && typeof counts === "object"
    ? [counts.high, counts.med, counts.low].map((count) => (typeof count === "number" ? count : 0))
    : undefined;
