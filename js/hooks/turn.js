import { toJson } from "../backend/envelope.js";
import { checkString } from "../support/arguments.js";
import { nodePath } from "../support/builtins.js";
import { calls, checkFinite, locate, spelledPath } from "./core.js";

/** Where hooks note the current turn, below the project's folder. */
export const TURN_SENTINEL_RELATIVE_PATH = `.claude${nodePath.sep}code-intelligence-turn-state.json`;

/**
 * A transcript's file name without its last extension.
 * @param {string | URL} path
 * @returns {string}
 */
export const transcriptId = (path) => calls.transcriptId(spelledPath(path));

/**
 * How often `"type":"user"` occurs in the last MiB of a transcript. 0 if it cannot be read.
 * @param {string | URL | null | undefined} path
 * @returns {number}
 */
export function countUserLines(path) {
  const file = locate(path);
  return file === undefined ? 0 : calls.countUserLines(file);
}

/**
 * Whether `sentinel`, the parsed content of the sentinel file, is from this turn. A damaged one is not.
 * @param {unknown} sentinel
 * @param {string} transcriptId
 * @param {number} turnCounter
 * @returns {boolean}
 */
export const matchesCurrentTurn = (sentinel, transcriptId, turnCounter) =>
  calls.matchesCurrentTurn(
    toJson(sentinel) ?? toJson(null),
    toJson(checkString("transcriptId", transcriptId)),
    checkFinite("turnCounter", turnCounter),
  );
