// Text for people: plurals, widths, and values that a file may hold in any shape.

import { printable } from "../internal/report.js";

const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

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

/** @param {string} character */
const cells = (character) => (ZERO_WIDTH.test(character) ? 0 : DOUBLE_WIDTH.test(character) ? 2 : 1);

/**
 * How many of a terminal's cells `text` fills.
 * @param {string} text
 */
export const widthOf = (text) => [...text].reduce((sum, character) => sum + cells(character), 0);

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
    room -= cells(character);
    return room >= 0;
  });
  return keep === "start" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}
