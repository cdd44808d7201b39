import {
  checkFlag,
  checkMode,
  checkNumber,
  checkOptions,
  checkPath,
  checkString,
} from "../internal/arguments.js";
import { callInTurn, callInTurnSync, lockRequest } from "../internal/locking.js";
import { call } from "../internal/primitives.js";
import { debug } from "../internal/report.js";
import { failedWrite } from "./fail-open.js";

/**
 * @typedef {object} AppendOptions
 * @property {number} [maxBytes] Past this size the file is first cut down to its newest half.
 * @property {number} [mode] The permission bits of a new file, less the umask.
 * @property {number} [timeoutMs] How long to wait for the lock, 2000 by default.
 * @property {AbortSignal} [signal] Ends that wait.
 * @property {boolean} [kernel] Use the operating system's lock, as the Python hooks do.
 * @property {boolean} [failOpen] Append unlocked where the lock cannot be had, and return `false` instead of throwing.
 */

/**
 * @param {unknown} path
 * @param {unknown} line
 * @param {AppendOptions} [options]
 */
function checked(path, line, options) {
  const { maxBytes, mode, timeoutMs, signal, kernel, failOpen } = checkOptions(options);
  return {
    request: lockRequest(checkPath("path", path), { timeoutMs, signal, kernel }),
    args: [checkString("line", line), checkNumber("maxBytes", maxBytes), checkMode(mode), failOpen],
    failOpen: checkFlag("failOpen", failOpen),
  };
}

/**
 * Adds one line, and its newline unless it has one, under the lock on `path`. It refuses a symbolic link.
 * @param {string | URL} path
 * @param {string} line
 * @param {AppendOptions} [options]
 * @returns {Promise<boolean>}
 */
export async function appendLine(path, line, options) {
  const { request, args, failOpen } = checked(path, line, options);
  try {
    (await callInTurn("appendLine", request, ...args)).leave();
    return true;
  } catch (error) {
    return failedWrite(error, failOpen);
  }
}

/**
 * The sync twin of `appendLine`.
 * @param {string | URL} path
 * @param {string} line
 * @param {AppendOptions} [options]
 * @returns {boolean}
 */
export function appendLineSync(path, line, options) {
  const { request, args, failOpen } = checked(path, line, options);
  try {
    callInTurnSync("appendLine", request, ...args).leave();
    return true;
  } catch (error) {
    return failedWrite(error, failOpen);
  }
}

/**
 * Appends JSON to the session's own capped file in `dir`, and now and then sweeps that folder down to
 * 200 such files and seven days. It never throws.
 * @param {string | URL} dir
 * @param {string | null | undefined} sessionId
 * @param {unknown} diagnostic
 * @param {{ maxBytes?: number }} [options]
 * @returns {Promise<void>}
 */
export async function recordDiagnostic(dir, sessionId, diagnostic, options) {
  try {
    const maxBytes = checkNumber("maxBytes", checkOptions(options).maxBytes) ?? 262_144;
    const path = call("diagnosticPath", checkPath("dir", dir), String(sessionId || ""));
    const json = JSON.stringify(diagnostic, spellOutErrors) ?? "null";
    (await callInTurn("recordDiagnostic", lockRequest(path, {}), json, maxBytes)).leave();
  } catch (error) {
    debug(error);
  }
}

/**
 * An error is the likeliest thing in a diagnostic, and `JSON.stringify` would make `{}` of it.
 * @param {string} _key
 * @param {unknown} value
 */
const spellOutErrors = (_key, value) =>
  value instanceof Error ? { ...value, name: value.name, message: value.message, stack: value.stack } : value;
