// Messages on stderr. Never on stdout, which belongs to the hook's protocol.

import { fs } from "./builtins.js";

/**
 * `text` with its control and bidirectional characters spelled out, so that a terminal shows it as text.
 * @param {string} text
 */
export const printable = (text) =>
  text.replace(
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this looks for
    /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @param {unknown} problem */
export const messageOf = (problem) => (problem instanceof Error ? problem.message : String(problem));

/**
 * Prints one line. It is out before the call returns, because a hook may exit right after.
 * @param {unknown} problem
 */
export function warn(problem) {
  try {
    fs.writeSync(2, `codex-pair-state: ${printable(messageOf(problem))}\n`);
  } catch {
    // A closed stderr must not break the hook.
  }
}

/**
 * Prints an error that a best-effort function hides, if `CODEX_PAIR_DEBUG` is 1.
 * @param {unknown} problem
 */
export function debug(problem) {
  if (process.env.CODEX_PAIR_DEBUG === "1") warn(problem);
}

/**
 * The value of `step`, or `undefined` where it throws.
 * @template T
 * @param {() => T} step
 */
export function quietly(step) {
  try {
    return step();
  } catch (error) {
    debug(error);
    return undefined;
  }
}
