/// <reference lib="esnext.disposable" preserve="true" />
// `codex-pair-state/lock`: a lock on a path, between threads and processes.

import { calls } from "./backend/primitives.js";
import { Hold } from "./lock/hold.js";
import { checkFunction, checkOptions, checkSyncResult, unlessIndex } from "./support/arguments.js";
import { checkPath } from "./support/paths.js";

/**
 * @typedef {object} LockOptions
 * @property {number} [timeoutMs] How long to wait, 2000 by default. 0 tries once.
 * @property {number} [staleMs] Take the lock from a holder that cannot be asked and has not renewed its claim for this long.
 * @property {AbortSignal} [signal] Ends the wait.
 * @property {boolean} [shared] Readers hold the lock together, and writers alone.
 * @property {boolean} [kernel] Take the operating system's lock on `<path>.lock`, as `flock(1)` does.
 * @property {boolean} [failOpen] Go on with `locked: false` where the lock cannot be had.
 * @property {(warning: Error) => void} [onWarning] Told of that, and of a failed release. By default, stderr is.
 */

/**
 * `release` may be called twice.
 * @typedef {{ locked: boolean, release(): void } & Disposable} Lock
 */

/**
 * @typedef {object} LockHolder
 * @property {number} pid As the holder knows it, which may be in another sandbox or on another host.
 * @property {boolean} shared
 * @property {number} ageMs How long ago it asked for the lock.
 * @property {"alive" | "unknown"} holder
 */

/** @type {(path: string | URL, options?: LockOptions) => Hold} */
const request = (path, options) =>
  new Hold(
    path,
    {
      ...checkOptions(options, "timeoutMs", "staleMs", "signal", "shared", "kernel", "failOpen", "onWarning"),
      followSymlinks: true,
    },
    "indefinite",
  );

/** @type {(hold: Hold) => Lock} */
function handle(hold) {
  const release = () => hold.releaseSync();
  return { locked: hold.locked, release, [Symbol.dispose]: release };
}

/**
 * Runs `fn` under the lock on `path`, which need not exist. Locks are not re-entrant.
 * @template T
 * @param {string | URL} path
 * @param {(lock: { locked: boolean }) => T | PromiseLike<T>} fn
 * @param {LockOptions} [options]
 * @returns {Promise<T>}
 */
export async function withLock(path, fn, options) {
  const hold = request(path, options);
  checkFunction("fn", fn);
  await hold.acquire();
  return hold.during(() => fn({ locked: hold.locked }));
}

/**
 * The sync twin of `withLock`.
 * @template T
 * @param {string | URL} path
 * @param {(lock: { locked: boolean }) => T} fn
 * @param {LockOptions} [options]
 * @returns {T}
 */
export function withLockSync(path, fn, options) {
  const hold = request(path, options);
  checkFunction("fn", fn);
  return hold.acquireSync().duringSync(() => checkSyncResult("fn", fn({ locked: hold.locked })));
}

/**
 * Takes the lock on `path` until `release` is called, or the `using` block ends.
 * @param {string | URL} path
 * @param {LockOptions} [options]
 * @returns {Promise<Lock>}
 */
export const acquireLock = async (path, options) =>
  handle(await request(path, unlessIndex(options)).acquire());

/**
 * The sync twin of `acquireLock`.
 * @param {string | URL} path
 * @param {LockOptions} [options]
 * @returns {Lock}
 */
export const acquireLockSync = (path, options) => handle(request(path, unlessIndex(options)).acquireSync());

/**
 * Who holds the default lock on `path` now. It takes no lock and changes nothing.
 * @param {string | URL} path
 * @returns {LockHolder[]}
 */
export const lockHolders = (path) => calls.lockHolders(checkPath("path", path));
