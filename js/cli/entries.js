// The parts of log entries and other records that several commands show.

import { shortPath } from "./project.js";
import { clip, numberOf, oneLine } from "./text.js";
import { duration, relativeTime, span, when } from "./time.js";

/** @import { Finding, Run, PauseTimes } from "../generated/calls.js" */
/** @import { LogEntry } from "../state/log.js" */

const MAX_REASON_WIDTH = 180;

/** @param {unknown} reason */
export const brief = (reason) => clip(oneLine(reason), MAX_REASON_WIDTH);

/** @type {(project: string, entry: { file?: unknown }) => string} */
export const fileOf = (project, { file }) =>
  oneLine(typeof file === "string" ? shortPath(project, file) : file);

/**
 * How many high, medium and low concerns a review raised, if the entry has counts.
 * @param {LogEntry} entry
 */
export const countsOf = ({ counts }) =>
  counts && typeof counts === "object"
    ? [counts.high, counts.med, counts.low].map((count) => numberOf(count === undefined ? 0 : count) ?? "?")
    : undefined;

/** @param {LogEntry} review */
export function outcomeOf(review) {
  const [high, med, low] = countsOf(review) ?? [];
  const concerns = high === undefined ? "concerns" : `${high} high, ${med} medium, ${low} low`;
  const took = review.verdict === "cached" ? "from the cache" : duration(review.durationMs);
  return `${review.verdict === "none" ? "no concerns" : concerns}${took && ` (${took})`}`;
}

/**
 * When a pause ends.
 * @param {PauseTimes} term
 */
export function endOf({ ends, endsWithUpdate, isOver }) {
  if (isOver) return "with the next edit";
  if (ends === null) return "when someone resumes";
  return `${when(ends)}${endsWithUpdate ? ", or when the plugin is updated" : ""}`;
}

/** @param {Run} run */
export function progressOf({ progress, since, pid }) {
  const holder =
    pid === null ? "" : ` (pid ${pid}${progress === "doubtful" ? ", which does not run here" : ""})`;
  return progress === "killed"
    ? `started ${relativeTime(since)}, was killed${holder}`
    : `for ${span(Math.max(0, Date.now() - since))}${holder}`;
}

/**
 * The file of one of doctor's findings, with its line if it has one.
 * @type {(project: string, finding: Finding) => string | null}
 */
export const placeOf = (project, { path, line }) =>
  path && shortPath(project, path) + (line ? `:${line}` : "");

/** @type {(project: string, finding: Finding) => string} */
export const problemOf = (project, finding) =>
  brief([placeOf(project, finding), finding.cause].filter(Boolean).join(": "));
