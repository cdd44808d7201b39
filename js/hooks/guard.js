import { LOCK_TIMEOUT_MS } from "../generated/constants.js";
import { Hold } from "../lock/hold.js";
import { checkFunction, checkString, checkSyncResult, unlessIndex } from "../support/arguments.js";
import { builtin } from "../support/builtins.js";
import { UpdateCall } from "../support/callback.js";
import { checkJson } from "../support/json.js";
import { currentOrNoDir } from "../support/paths.js";
import { calls, checkAnyPath, checkObject } from "./core.js";

/** @import { JsonText } from "../generated/calls.js" */

/** @typedef {Record<string, any>} GuardState */

/** Python tries the variables in this order, and Node in another. */
function tempDir() {
  const { TMPDIR, TEMP, TMP } = process.env;
  return checkAnyPath("TMPDIR", TMPDIR || TEMP || TMP || builtin("node:os").tmpdir());
}

/**
 * The CRC-32 of `text` in UTF-8, in decimal. It is zlib's, not that of `cksum(1)`.
 * @param {string} text
 * @returns {string}
 */
export const cksum = (text) => calls.cksum(checkString("text", text));

/**
 * The folder of all sessions' state, in the temporary folder.
 * @returns {string}
 */
export const guardStateDir = () => calls.guardStateDir(tempDir());

/**
 * The session's id, or without one the `cksum` of `cwd`.
 * @param {string | null} [sessionId]
 * @param {string | null} [cwd] By default the current folder.
 * @returns {string}
 */
export const guardStateKey = (sessionId, cwd) =>
  checkString("sessionId", sessionId ?? "") ||
  cksum(checkString("cwd", unlessIndex(cwd) ?? "") || currentOrNoDir());

/**
 * The file of `key`. Whatever the key holds, it is in `guardStateDir()`.
 * @param {string} key
 * @returns {string}
 */
export const guardStateFile = (key) => calls.guardStateFile(tempDir(), checkString("key", key));

/**
 * The object in the file, or `{}` if it is missing or damaged.
 * @param {string | URL} path
 * @returns {GuardState}
 */
export const readGuardState = (path) => calls.readGuardState(checkAnyPath("path", path));

/**
 * Replaces the file in one step, and in `guardStateDir()` removes the stale ones. `false` if it could not write.
 * @param {string | URL} path
 * @param {GuardState} data
 * @returns {boolean}
 */
export const writeGuardState = (path, data) =>
  calls.writeGuardState(
    checkAnyPath("path", path),
    checkJson("data", checkObject("data", data)),
    tempDir(),
    process.geteuid?.(),
  );

/**
 * Reads, calls `update` once and writes, under `withLockSync`'s lock on `path`. Where that lock cannot be had it
 * warns and goes on, because a guard must not stop the agent. What a hook without the lock wrote meanwhile is kept.
 * If both changed one value, it warns and writes nothing.
 * @param {string | URL} path
 * @param {(state: GuardState) => GuardState | void} update Returns the new state, or mutates the one it gets.
 * @returns {GuardState} The new state, even if it could not be written.
 */
export function updateGuardState(path, update) {
  const file = checkAnyPath("path", path);
  checkFunction("update", update);
  const hold = new Hold(file, { failOpen: true }, "lease");
  // Shorter than a write's default, but like that it starts again whenever the lock changes hands.
  hold.request.timeoutMs = LOCK_TIMEOUT_MS;
  const step = () => {
    const state = calls.beginGuardUpdate(file);
    const call = new UpdateCall(update, state);
    const before = /** @type {JsonText} */ (call.argumentJson());
    const { result, json = before } = call.finish(checkSyncResult("update", update(state)) ?? undefined);
    const place = { file, temp: tempDir(), uid: process.geteuid?.() };
    return calls.commitGuardUpdate(place, before, json, hold.fence) ?? result;
  };
  // The lock is made in the folder, so a folder that is not safe to write gets none.
  const isSafe = calls.prepareGuardState(file, process.geteuid?.());
  return isSafe ? hold.acquireSync().duringSync(step) : step();
}

/**
 * Removes the `.json` files in `dir` that are over four hours old, and returns how many.
 * @param {string | URL} dir
 * @returns {number}
 */
export const purgeStaleGuardState = (dir) => calls.purgeStaleGuardState(checkAnyPath("dir", dir));
