// Text for people: plurals, widths, and values that a file may hold in any shape.

import widthOf from "string-width";
import { printable } from "../internal/report.js";

/** @type {(count: number, one: string, many?: string) => string} */
export const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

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
 * @param {"start" | "end"} [keep] A path is best known by its end.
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
