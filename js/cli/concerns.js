// Concerns, as `findings`, `why` and `ack` show them.

import { paint, print, printWrapped } from "./terminal.js";
import { relativeTime, timeOf } from "./time.js";

/** @import { Concern } from "../generated/calls.js" */

const SEVERITIES = /** @type {const} */ ({
  high: { word: "high", colour: "red" },
  med: { word: "medium", colour: "yellow" },
  low: { word: "low", colour: undefined },
});

/** The plugin logs 800 characters of a concern. */
const MAX_TEXT_LENGTH = 4000;
const INDENT = 6;

/** @param {Concern} concern */
export function printConcern({ severity, hash, relative, at, text, outdated, acknowledged }) {
  const notes = [at && relativeTime(timeOf(at)), outdated && "edited since", acknowledged && "acknowledged"];
  const label = [
    paint(SEVERITIES[severity].colour, severity.toUpperCase().padEnd(INDENT)),
    `${hash ?? "-".padEnd(16)}  `,
  ];
  printWrapped(label, [relative, ...notes.filter(Boolean)].join(", "), "bold");
  printText(text);
}

/**
 * A concern's own words, with their line breaks.
 * @param {string} text
 */
export function printText(text) {
  const shown = text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
  for (const line of shown.trim().split(/\r?\n/))
    printWrapped([" ".repeat(INDENT)], line.replaceAll("\t", "  "));
}

/** @param {Concern[]} concerns */
export function printConcerns(concerns) {
  for (const [index, concern] of concerns.entries()) {
    if (index > 0) print();
    printConcern(concern);
  }
}

/**
 * "1 high, 2 low"
 * @param {Concern[]} open
 */
export function tally(open) {
  const counts = Object.entries(SEVERITIES).flatMap(([key, { word }]) => {
    const count = open.filter(({ severity }) => severity === key).length;
    return count > 0 ? [`${count} ${word}`] : [];
  });
  return counts.join(", ");
}
