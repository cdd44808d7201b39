// The log as a table that fits the terminal.

import widthOf from "string-width";
import { FAILED_VERDICTS } from "../generated/constants.js";
import { countsOf, fileOf } from "./entries.js";
import { columns, paint, print } from "./terminal.js";
import { clip, oneLine, pad } from "./text.js";
import { duration, localTime, timeOf } from "./time.js";

/** @import { LogEntry } from "../state/log.js" */

/** @type {Map<string, import("./terminal.js").Colour>} */
const VERDICT_COLOURS = new Map([
  ["none", "green"],
  ["concerns", "yellow"],
  ["skipped", "dim"],
  ...FAILED_VERDICTS.map((verdict) => /** @type {const} */ ([verdict, "red"])),
]);

const HEADER = {
  time: "TIME",
  verdict: "VERDICT",
  file: "FILE",
  counts: "H/M/L",
  took: "TOOK",
  reason: "REASON",
};
const WIDTHS = { verdict: 12, counts: 6, took: 6 };
const FILE_WIDTH = { least: 8, forUnknown: 24, most: 60 };

/**
 * A function that prints rows, the first under a header. Columns only grow, so that later rows line up.
 * @param {string} project
 * @param {boolean} expectsMore
 */
export function logTable(project, expectsMore) {
  let longestFile = expectsMore ? FILE_WIDTH.forUnknown : HEADER.file.length;
  let started = false;
  return (/** @type {LogEntry[]} */ entries) => {
    const rows = entries.map((entry) => rowOf(project, entry));
    for (const { file } of rows) longestFile = Math.max(longestFile, widthOf(file));
    if (!started && rows.length > 0) {
      started = true;
      printRow(HEADER, longestFile);
    }
    for (const row of rows) printRow(row, longestFile);
  };
}

/** @type {(project: string, entry: LogEntry) => typeof HEADER} */
const rowOf = (project, entry) => ({
  time: localTime(timeOf(entry.timestamp)) || "-",
  verdict: oneLine(entry.verdict ?? entry.level) || "-",
  file: fileOf(project, entry) || "-",
  counts: countsOf(entry)?.join("/") ?? "-",
  took: duration(entry.durationMs) || "-",
  reason: oneLine(entry.reason),
});

/** @type {(row: typeof HEADER, longestFile: number) => void} */
function printRow(row, longestFile) {
  const width = columns();
  // A narrower terminal loses the year, and then the date.
  const timeWidth = width >= 100 ? 19 : width >= 70 ? 14 : 8;
  const roomForFile = width - (timeWidth + WIDTHS.verdict + WIDTHS.counts + WIDTHS.took + 8);
  const fileWidth = Math.max(FILE_WIDTH.least, Math.min(longestFile, roomForFile, FILE_WIDTH.most));
  const cells = [
    pad(row.time.slice(-timeWidth), timeWidth),
    pad(width === Infinity ? row.verdict : clip(row.verdict, WIDTHS.verdict), WIDTHS.verdict),
    pad(width === Infinity ? row.file : clip(row.file, fileWidth, "end"), fileWidth),
    pad(row.counts, WIDTHS.counts),
    row.took.padStart(WIDTHS.took),
    roomForFile - fileWidth >= 10 ? row.reason : "",
  ];
  const line = clip(cells.join("  ").trimEnd(), width);
  if (row === HEADER) return print(paint("dim", line));
  const [start, end] = [timeWidth + 2, timeWidth + 2 + cells[1].length];
  print(
    line.slice(0, start),
    paint(VERDICT_COLOURS.get(row.verdict), line.slice(start, end)),
    line.slice(end),
  );
}
