// The parts of a log entry that `status` and `log` both show.

import { shortPath } from "./project.js";
import { oneLine } from "./text.js";

/** @import { LogEntry } from "../state/log.js" */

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
