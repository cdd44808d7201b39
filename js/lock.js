/// <reference lib="esnext.disposable" preserve="true" />
// `codex-pair-state/lock`: a lock on a path, between threads and processes.

import {
  checkFlag,
  checkFunction,
  checkOptions,
  checkPath,
  checkSyncResult,
  unlessIndex,
} from "./internal/arguments.js";
import { markLocksAtExit } from "./internal/exit.js";
import { callInTurn, callInTurnSync, lockRequest } from "./internal/locking.js";
import { asyncCalls, calls } from "./internal/primitives.js";
import { messageOf, warn } from "./internal/report.js";
import { abortError } from "./internal/wait.js";

/**
 * @typedef {object} LockOptions
 * @property {number} [timeoutMs] How long to wait, 2000 by default. 0 tries once.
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

/** One request for a lock, from its arguments to its release. */
class Hold {
  /** @type {{ value: number, leave: () => void } | undefined} */
  #held;

  /**
   * @param {string | URL} path
   * @param {LockOptions} [options]
   */
  constructor(path, options) {
    const { failOpen, onWarning = warn, ...rest } = checkOptions(options);
    checkFunction("onWarning", onWarning);
    this.request = lockRequest(checkPath("path", path), rest);
    this.failOpen = checkFlag("failOpen", failOpen);
    this.onWarning = onWarning;
  }

  get locked() {
    return this.#held !== undefined;
  }

  async acquire() {
    try {
      this.#keep(await callInTurn(this.request, (calls, lock) => calls.acquireLock(this.request.path, lock)));
    } catch (error) {
      this.#goOnUnlocked(error);
    }
    if (this.request.signal?.aborted) {
      await this.release();
      throw abortError(this.request.signal);
    }
    return this;
  }

  acquireSync() {
    try {
      this.#keep(callInTurnSync(this.request, (lock) => calls.acquireLock(this.request.path, lock)));
    } catch (error) {
      this.#goOnUnlocked(error);
    }
    return this;
  }

  /** @param {{ value: number, leave: () => void }} held */
  #keep(held) {
    this.#held = held;
    markLocksAtExit();
  }

  /** @param {any} error */
  #goOnUnlocked(error) {
    if (!this.failOpen || error.code === "ABORT_ERR") throw error;
    error.message = `going on without the lock: ${messageOf(error)}`;
    this.onWarning(error);
  }

  #take() {
    const held = this.#held;
    this.#held = undefined;
    return held;
  }

  async release() {
    const held = this.#take();
    if (held) await asyncCalls.releaseLock(held.value).finally(held.leave).catch(this.onWarning);
  }

  releaseSync() {
    const held = this.#take();
    try {
      if (held) calls.releaseLock(held.value);
    } catch (error) {
      this.onWarning(/** @type {Error} */ (error));
    } finally {
      held?.leave();
    }
  }

  /** @returns {Lock} */
  handle() {
    const release = () => this.releaseSync();
    return { locked: this.locked, release, [Symbol.dispose]: release };
  }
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
  const hold = new Hold(path, options);
  checkFunction("fn", fn);
  await hold.acquire();
  try {
    return await fn({ locked: hold.locked });
  } finally {
    await hold.release();
  }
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
  const hold = new Hold(path, options);
  checkFunction("fn", fn);
  hold.acquireSync();
  try {
    return checkSyncResult("fn", fn({ locked: hold.locked }));
  } finally {
    hold.releaseSync();
  }
}

/**
 * Takes the lock on `path` until `release` is called, or the `using` block ends.
 * @param {string | URL} path
 * @param {LockOptions} [options]
 * @returns {Promise<Lock>}
 */
export const acquireLock = async (path, options) =>
  (await new Hold(path, unlessIndex(options)).acquire()).handle();

/**
 * The sync twin of `acquireLock`.
 * @param {string | URL} path
 * @param {LockOptions} [options]
 * @returns {Lock}
 */
export const acquireLockSync = (path, options) => new Hold(path, unlessIndex(options)).acquireSync().handle();
