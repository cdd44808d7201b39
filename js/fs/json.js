import { asyncCalls, calls } from "../backend/primitives.js";
import { checkSyncResult } from "../support/arguments.js";
import { failedWrite } from "./fail-open.js";
import { Update } from "./update.js";

/**
 * @template T
 * @typedef {object} UpdateOptions
 * @property {T} [initial] Stands for a missing or empty file. `update` gets a copy.
 * @property {number} [mode] The exact permission bits. By default an existing file keeps its own.
 * @property {boolean} [fsync] Flush the content before it replaces the old, and the folder after. True by default.
 * @property {"throw" | "reset"} [onCorrupt] With "reset", a file that does not parse is set aside and `initial` is used.
 * @property {boolean} [followSymlinks] With `false`, a `path` that is itself a symbolic link is `ELOOP`.
 * @property {number} [timeoutMs] How long to wait for the lock, 10,000 by default.
 * @property {number} [staleMs] As in `withLock`, for a holder that is not one of these functions.
 * @property {AbortSignal} [signal] Ends that wait.
 * @property {boolean} [kernel] Use the operating system's lock, as the Python hooks do.
 */

/**
 * With `failOpen`, an update that the disk or the lock made fail gives `undefined`, and has written nothing.
 * @template T
 * @typedef {UpdateOptions<T> & { failOpen: boolean }} FailOpenUpdateOptions
 */

/**
 * The value that the file now has. It is not the callback's result if another program's change was merged in.
 * @param {unknown} result
 * @param {string} [merged] The merged value as JSON, or empty.
 */
const mergedOr = (result, merged) => (merged ? JSON.parse(merged) : result);

/**
 * @template [T=any]
 * @overload
 * @param {string | URL} path
 * @param {(value: T) => T | void | PromiseLike<T | void>} update
 * @param {FailOpenUpdateOptions<T>} options
 * @returns {Promise<T | undefined>}
 */
/**
 * An empty `initial` says nothing about the value's shape.
 * @overload
 * @param {string | URL} path
 * @param {(value: any) => unknown} update
 * @param {UpdateOptions<Record<string, never>> & { initial: object }} options
 * @returns {Promise<any>}
 */
/**
 * Changes a JSON file under the lock on `path`, and keeps every byte outside the change. `update` is called once,
 * and returns the new value or mutates the one it gets. An unchanged value is not written. A file that does not
 * parse is `EBADJSON`, and stays as it is. What another program saves meanwhile is kept, and if both changed one
 * value, it is `ECOMPROMISED`.
 * @template [T=any]
 * @overload
 * @param {string | URL} path
 * @param {(value: T) => T | void | PromiseLike<T | void>} update
 * @param {UpdateOptions<T>} [options]
 * @returns {Promise<T>}
 */
/**
 * @param {string | URL} path
 * @param {(value: any) => unknown} update
 * @param {UpdateOptions<unknown>} [options]
 */
export async function updateJson(path, update, options) {
  const job = new Update(path, update, options);
  try {
    await job.hold.acquire().catch((error) => job.postpone(error));
    return await job.hold.during(async () => {
      const { result, write } = job.finish(
        await update(job.begin(await asyncCalls.readDocument(job.path, job.onCorrupt))),
      );
      return mergedOr(result, write && (await asyncCalls.writeDocument(...write)));
    });
  } catch (error) {
    return failedWrite(error, job.failOpen && !job.isInCallback) || undefined;
  }
}

/**
 * @template [T=any]
 * @overload
 * @param {string | URL} path
 * @param {(value: T) => T | void} update
 * @param {FailOpenUpdateOptions<T>} options
 * @returns {T | undefined}
 */
/**
 * @overload
 * @param {string | URL} path
 * @param {(value: any) => unknown} update
 * @param {UpdateOptions<Record<string, never>> & { initial: object }} options
 * @returns {any}
 */
/**
 * The sync version of `updateJson`.
 * @template [T=any]
 * @overload
 * @param {string | URL} path
 * @param {(value: T) => T | void} update
 * @param {UpdateOptions<T>} [options]
 * @returns {T}
 */
/**
 * @param {string | URL} path
 * @param {(value: any) => unknown} update
 * @param {UpdateOptions<unknown>} [options]
 */
export function updateJsonSync(path, update, options) {
  const job = new Update(path, update, options);
  try {
    try {
      job.hold.acquireSync();
    } catch (error) {
      job.postpone(error);
    }
    return job.hold.duringSync(() => {
      const returned = update(job.begin(calls.readDocument(job.path, job.onCorrupt)));
      const { result, write } = job.finish(checkSyncResult("update", returned));
      return mergedOr(result, write && calls.writeDocument(...write));
    });
  } catch (error) {
    return failedWrite(error, job.failOpen && !job.isInCallback) || undefined;
  }
}
