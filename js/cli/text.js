// Text for people: plurals, widths, and values that a file may hold in any shape.

import widthOf from "string-width";
import { messageOf, printable } from "../support/report.js";

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * A logged number, which a script may have written as text.
 * @param {unknown} value
 */
export const numberOf = (value) =>
  typeof value === "number" || (typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value))
    ? Number(value)
    : undefined;

/**
 * An error's message, without the package's name, which some start with for the sake of hooks.
 * @param {unknown} error
 */
export const causeOf = (error) => messageOf(error).replace(/^codex-pair-state: /, "");

/**
 * Any JSON value as one printable line.
 * @param {unknown} value
 */
export function oneLine(value) {
  const text = typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
  return printable(text.replace(/[\t\n\r ]+/g, " ").trim());
}

/** @type {(text: string, width: number) => string} */
export const pad = (text, width) => text + " ".repeat(Math.max(0, width - widthOf(text)));

/**
 * `text` in at most `width` cells.
 * @param {string} text
 * @param {number} width
 * @param {"start" | "end"} [keep] Which end to keep. For a path, the end says more.
 */
export function clip(text, width, keep = "start") {
  if (widthOf(text) <= width) return text;
  const characters = keep === "start" ? [...text] : [...text].reverse();
  let room = width - 1;
  const kept = characters.filter((character) => {
    room -= widthOf(character);
    return room >= 0;
  });
  return keep === "start" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}
