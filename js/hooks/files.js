import { checkString, unlessIndex } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";
import { calls, locate, spelledPath } from "./core.js";

/** The most characters that a `CLAUDE.md` should have. */
export const CLAUDE_MD_CHAR_LIMIT = 5000;
/** The most rules that a `CLAUDE.md` should have. */
export const CLAUDE_MD_RULE_LIMIT = 200;
/** The most lines that a source file should have. */
export const FILE_LINE_LIMIT = 500;

/**
 * Whether `path` is a test, by its name, or for C# and Java by its content.
 * @param {string | URL | null | undefined} path
 * @param {string | null} [content] Stands for the file's, which may not be written yet.
 * @returns {boolean}
 */
export function isTestFile(path, content) {
  const text = unlessIndex(content) ?? null;
  if (text !== null) checkString("content", text);
  return calls.isTestFile(spelledPath(path ?? ""), text, locate(path));
}

/**
 * Whether the file is named `CLAUDE.md`, in any case.
 * @param {string | URL} path
 * @returns {boolean}
 */
export const isClaudeMdFile = (path) => calls.isClaudeMdFile(spelledPath(path));

/**
 * How many code points the file holds, with CRLF as one. It throws if the file cannot be read.
 * @param {string | URL} path
 * @returns {number}
 */
export const charCount = (path) => calls.charCount(checkPath("path", path));
