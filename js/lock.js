/// <reference lib="esnext.disposable" preserve="true" />
// `codex-pair-state/lock`: a lock on a path, between threads and processes.

import { calls } from "./backend/primitives.js";
import { Hold } from "./lock/hold.js";
import { checkFunction, checkOptions, checkSyncResult, unlessIndex } from "./support/arguments.js";
import { checkPath } from "./support/paths.js";

/**
 * @typedef {object} LockOptions
 * @property {number} [timeoutMs] How long to wait. 0 tries once. The default is 2000, and starts again whenever an
 *   earlier call of this thread gets the lock or releases it.
 * @property {number} [staleMs] Take the lock from a holder that cannot be asked and has not renewed its claim for this
 *   long: ten minutes by default, and never with `Infinity`.
 * @property {AbortSignal} [signal] Ends the wait.
 * @property {boolean} [shared] Readers hold the lock together, and writers alone.
 * @property {boolean} [kernel] Take the operating system's lock on `<path>.lock`, as `flock(1)` does.
 * @property {boolean} [failOpen] Go on with `locked: false` where the lock cannot be had, and only warn if it is lost.
 * @property {(warning: Error) => void} [onWarning] Gets those warnings, and the error of a failed release.
 *   By default they go to stderr.
 */

/**
 * `release` never throws, and may be called twice. It returns `false` if the lock was lost while it was held.
 * @typedef {{ locked: boolean, release(): boolean } & Disposable} Lock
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
    "plain",
  );

/** @param {Hold} hold */
function lostError({ request: { path } }) {
  const cause =
    "the lock was taken or removed while it was held, so another holder may have run at the same time";
  return Object.assign(new Error(`ECOMPROMISED: ${cause}: '${path}'`), { code: "ECOMPROMISED", path });
}

/** @param {Hold} hold */
function reportIfLost(hold) {
  if (!hold.wasLost) return;
  if (!hold.failOpen) throw lostError(hold);
  hold.onWarning(lostError(hold));
}

/** @type {(hold: Hold) => Lock} */
function handle(hold) {
  const release = () => {
    hold.releaseSync();
    return !hold.wasLost;
  };
  // The end of a `using` block has no result to look at.
  const dispose = () => {
    if (hold.locked && !release()) hold.onWarning(lostError(hold));
  };
  return { locked: hold.locked, release, [Symbol.dispose]: dispose };
}

/**
 * Runs `fn` under the lock on `path`, which need not exist. Locks are not re-entrant.
 * Throws `ECOMPROMISED` after `fn` if the lock was lost meanwhile.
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
  const result = await hold.during(() => fn({ locked: hold.locked }));
  reportIfLost(hold);
  return result;
}

/**
 * The sync version of `withLock`.
 * @template T
 * @param {string | URL} path
 * @param {(lock: { locked: boolean }) => T} fn
 * @param {LockOptions} [options]
 * @returns {T}
 */
export function withLockSync(path, fn, options) {
  const hold = request(path, options);
  checkFunction("fn", fn);
  const result = hold.acquireSync().duringSync(() => checkSyncResult("fn", fn({ locked: hold.locked })));
  reportIfLost(hold);
  return result;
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
 * The sync version of `acquireLock`.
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
