// All output passes through here, so no text from a file can reach the terminal as an escape sequence.

import widthOf from "string-width";
import wrapAnsi from "wrap-ansi";
import { printable } from "../support/report.js";

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
const MIN_TEXT_WIDTH = 10;

/** @typedef {keyof typeof COLOURS} Colour */
/** @typedef {string | { text: string, colour?: Colour }} Span */
/** @typedef {[label: string, text: string | false | null]} Row One without text is left out. */

// Node would deny a terminal its colours under `CI`, or for an empty `NO_COLOR`.
const { CI: _, NO_COLOR, ...environment } = process.env;
const coloured = () => process.stdout.isTTY && !NO_COLOR && process.stdout.hasColors(environment);

/** @type {(colour: Colour | undefined, text: string) => Span} */
export const paint = (colour, text) => ({ text, colour });

/**
 * One line on stdout.
 * @param {Span[]} spans
 */
export function print(...spans) {
  const texts = spans.map((span) => {
    if (typeof span === "string") return printable(span);
    const text = printable(span.text);
    return span.colour && coloured() ? `\x1b[${COLOURS[span.colour]}m${text}\x1b[0m` : text;
  });
  process.stdout.write(`${texts.join("").trimEnd()}\n`);
}

/**
 * A paragraph that fits the terminal. Its later lines start below the end of `label`.
 * @param {Span[]} label
 * @param {string} text
 * @param {Colour} [colour]
 */
export function printWrapped(label, text, colour) {
  const indent = widthOf(label.map((span) => (typeof span === "string" ? span : span.text)).join(""));
  const [safe, room] = [printable(text), Math.max(MIN_TEXT_WIDTH, columns() - indent)];
  const fits = room === Infinity || widthOf(safe) <= room;
  const [first, ...rest] = fits ? [safe] : wrapAnsi(safe, room, { hard: true }).split("\n");
  print(...label, paint(colour, first));
  for (const line of rest) print(" ".repeat(indent), paint(colour, line));
}

/** @param {Row[]} rows */
export function printRows(rows) {
  for (const [label, text] of rows) if (text) printWrapped(["  ", paint("dim", label.padEnd(13))], text);
}

/**
 * A command to paste, which is therefore never wrapped.
 * @type {(label: string, command: string) => void}
 */
export const printHint = (label, command) => print(`${label}: `, paint("bold", command));

/** @type {(title: string, lines: string[]) => void} */
export function printSection(title, lines) {
  print();
  print(paint("bold", title));
  for (const line of lines) print(`  ${line}`);
}

/**
 * JSON on stdout. What `printable` spells out are JSON's own escapes, so the value stays the same.
 * @param {unknown} value
 * @param {number} [indent]
 */
export function printJson(value, indent = 2) {
  for (const line of JSON.stringify(value, null, indent).split("\n")) print(line);
}

/**
 * A message on stderr.
 * @param {string[]} lines
 */
export function say(...lines) {
  process.stderr.write(lines.map((line) => `${printable(line)}\n`).join(""));
}

/** How wide a line may be. Output to a file or a pipe is not cut, unless `COLUMNS` asks for it. */
export function columns() {
  const asked = Number(process.env.COLUMNS);
  return asked > 0 ? asked : process.stdout.columns || Infinity;
}
