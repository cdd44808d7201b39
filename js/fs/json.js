import {
  checkFilePath,
  checkFunction,
  checkMode,
  checkOptions,
  checkSyncResult,
  wrongArgument,
} from "../internal/arguments.js";
import { Hold } from "../internal/hold.js";
import { asyncCalls, calls } from "../internal/primitives.js";

/**
 * @template T
 * @typedef {object} UpdateOptions
 * @property {T} [initial] Stands for a missing or empty file. `update` gets a copy.
 * @property {number} [mode] The exact permission bits. By default an existing file keeps its own.
 * @property {"throw" | "reset"} [onCorrupt] With "reset", a file that does not parse is set aside and `initial` is used.
 * @property {number} [timeoutMs] How long to wait for the lock, 2000 by default.
 * @property {number} [staleMs] As in `withLock`, for a holder that is not one of these functions.
 * @property {AbortSignal} [signal] Ends that wait.
 * @property {boolean} [kernel] Use the operating system's lock, as the Python hooks do.
 */

/**
 * @param {unknown} path
 * @param {unknown} update
 * @param {UpdateOptions<unknown>} [options]
 */
function plan(path, update, options) {
  const target = checkFilePath(path);
  checkFunction("update", update);
  const { initial, mode, onCorrupt = "throw", timeoutMs, staleMs, signal, kernel } = checkOptions(options);
  if (onCorrupt !== "throw" && onCorrupt !== "reset")
    throw wrongArgument("onCorrupt", '"throw" or "reset"', onCorrupt);
  const initialJson = JSON.stringify(initial);
  return {
    target,
    how: { mode: checkMode(mode), fsync: true, verify: false },
    onCorrupt,
    hold: new Hold(target, { timeoutMs, staleMs, signal, kernel }, "lease"),

    /** @param {import("../generated/calls.js").Content} content */
    begin(content) {
      const value = content.found === "value" ? content.value : initialJson && JSON.parse(initialJson);
      const before = content.found === "corrupt" ? undefined : JSON.stringify(value);
      /** @param {unknown} result */
      const finish = (result = value) => {
        const after = JSON.stringify(result);
        if (after === undefined && result !== undefined)
          throw wrongArgument("the result of update", "JSON", result);
        return { result: /** @type {any} */ (result), text: after === before ? undefined : after };
      };
      return { value, finish };
    },
  };
}

/**
 * Changes a JSON file under the lock on `path`, and keeps its style. `update` is called once, and returns the
 * new value or mutates the one it gets. An unchanged value is not written. A file that does not parse is
 * `EBADJSON`, and stays as it is.
 * @template [T=any]
 * @param {string | URL} path
 * @param {(value: T) => T | void | PromiseLike<T | void>} update
 * @param {UpdateOptions<T>} [options]
 * @returns {Promise<T>}
 */
export async function updateJson(path, update, options) {
  const { target, how, onCorrupt, hold, begin } = plan(path, update, options);
  const step = async () => {
    const { value, finish } = begin(await asyncCalls.readDocument(target, onCorrupt));
    const { result, text } = finish(await update(value));
    if (text) await asyncCalls.writeDocument(target, text, onCorrupt, { ...how, fence: hold.fence });
    return result;
  };
  return (await hold.acquire()).during(step);
}

/**
 * The sync twin of `updateJson`.
 * @template [T=any]
 * @param {string | URL} path
 * @param {(value: T) => T | void} update
 * @param {UpdateOptions<T>} [options]
 * @returns {T}
 */
export function updateJsonSync(path, update, options) {
  const { target, how, onCorrupt, hold, begin } = plan(path, update, options);
  const step = () => {
    const { value, finish } = begin(calls.readDocument(target, onCorrupt));
    const { result, text } = finish(checkSyncResult("update", update(value)));
    if (text) calls.writeDocument(target, text, onCorrupt, { ...how, fence: hold.fence });
    return result;
  };
  return hold.acquireSync().duringSync(step);
}
