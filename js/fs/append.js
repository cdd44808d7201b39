import { calls } from "../backend/primitives.js";
import { LOCK_TIMEOUT_MS } from "../generated/constants.js";
import { callInTurn, callInTurnSync, lockRequest } from "../lock/request.js";
import { checkFlag, checkMode, checkNumber, checkOptions, checkString } from "../support/arguments.js";
import { checkFilePath, checkPath } from "../support/paths.js";
import { debug } from "../support/report.js";
import { failedWrite } from "./fail-open.js";

/**
 * @typedef {object} AppendOptions
 * @property {number} [maxBytes] Past this size the file is first cut down to its newest half.
 * @property {number} [mode] The permission bits of a new file, less the umask.
 * @property {number} [timeoutMs] How long to wait for the lock, 10,000 by default.
 * @property {number} [staleMs] As in `withLock`, for a holder that is not one of these functions.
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
  const { maxBytes, mode, timeoutMs, staleMs, signal, kernel, failOpen } = checkOptions(
    options,
    "maxBytes",
    "mode",
    "timeoutMs",
    "staleMs",
    "signal",
    "kernel",
    "failOpen",
  );
  return {
    request: lockRequest(checkFilePath(path, failOpen), { timeoutMs, staleMs, signal, kernel }, "lease"),
    text: checkString("line", line),
    how: {
      maxBytes: checkNumber("maxBytes", maxBytes),
      mode: checkMode(mode),
      failOpen: checkFlag("failOpen", failOpen),
    },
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
  const { request, text, how } = checked(path, line, options);
  try {
    (await callInTurn(request, "appendLine", text, how)).leave();
    return true;
  } catch (error) {
    return failedWrite(error, how.failOpen);
  }
}

/**
 * The sync version of `appendLine`.
 * @param {string | URL} path
 * @param {string} line
 * @param {AppendOptions} [options]
 * @returns {boolean}
 */
export function appendLineSync(path, line, options) {
  const { request, text, how } = checked(path, line, options);
  try {
    callInTurnSync(request, "appendLine", text, how).leave();
    return true;
  } catch (error) {
    return failedWrite(error, how.failOpen);
  }
}

/**
 * Appends JSON to the session's own capped file in `dir`, and now and then sweeps the files that it created
 * there down to 200 and seven days. It never throws.
 * @param {string | URL} dir
 * @param {string | null | undefined} sessionId
 * @param {unknown} diagnostic
 * @param {{ maxBytes?: number }} [options]
 * @returns {Promise<void>}
 */
export async function recordDiagnostic(dir, sessionId, diagnostic, options) {
  try {
    const maxBytes = checkNumber("maxBytes", checkOptions(options, "maxBytes").maxBytes) ?? 262_144;
    const path = calls.diagnosticPath(checkPath("dir", dir), String(sessionId || ""));
    const json = JSON.stringify(diagnostic, lenient()) ?? "null";
    // A short timeout, but still a default one, which a burst of this thread's own diagnostics does not use up.
    const request = { ...lockRequest(path, {}, "lease"), timeoutMs: LOCK_TIMEOUT_MS };
    (await callInTurn(request, "recordDiagnostic", json, maxBytes)).leave();
  } catch (error) {
    debug(error);
  }
}

/**
 * A replacer for what diagnostics hold and JSON has no form for: errors, Sets, Maps, big integers, NaN and cycles.
 * @returns {(this: unknown, key: string, value: unknown) => unknown}
 */
function lenient() {
  /** @type {{ original: unknown, written: unknown }[]} */
  const ancestors = [];
  return function (_key, value) {
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)))
      return `${value}`;
    if (typeof value !== "object" || value === null) return value;
    while (ancestors.length > 0 && ancestors.at(-1)?.written !== this) ancestors.pop();
    if (ancestors.some(({ original }) => original === value)) return "[Circular]";
    let written = value;
    if (value instanceof Set || value instanceof Map) written = [...value];
    else if (value instanceof Error)
      written = {
        ...value,
        name: value.name,
        message: value.message,
        stack: value.stack,
        cause: value.cause,
      };
    ancestors.push({ original: value, written });
    return written;
  };
}
