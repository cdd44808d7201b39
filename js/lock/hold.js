// One request for a lock, from its arguments to its release.

import { asyncCalls, calls } from "../backend/primitives.js";
import { LOCK_RENEW_MS } from "../generated/constants.js";
import { checkFlag, checkFunction } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";
import { debug, messageOf, warn } from "../support/report.js";
import { abortError } from "../support/wait.js";
import { markLocksAtExit } from "./exit.js";
import { callInTurn, callInTurnSync, lockRequest } from "./request.js";

/** @typedef {{ value: import("../generated/calls.js").Held } & import("../support/queue.js").Turn} Turn */
/** @typedef {Parameters<typeof lockRequest>[1] & { failOpen?: boolean, onWarning?: (warning: Error) => void }} Options */

export class Hold {
  /** @type {Turn | undefined} */
  #held;
  /** @type {NodeJS.Timeout | undefined} */
  #renewal;
  /** Whether the release found that the lock had been taken or removed. */
  wasLost = false;

  /**
   * @param {string | URL} path
   * @param {Options} options
   * @param {Parameters<typeof lockRequest>[2]} kind A lease has to commit through its `fence`.
   */
  constructor(path, { failOpen, onWarning = warn, ...rest }, kind) {
    checkFunction("onWarning", onWarning);
    this.request = lockRequest(checkPath("path", path, failOpen), rest, kind);
    this.failOpen = checkFlag("failOpen", failOpen);
    this.onWarning = onWarning;
  }

  get locked() {
    return this.#held !== undefined;
  }

  get fence() {
    return this.#held?.value.claim;
  }

  async acquire() {
    try {
      this.#keep(await callInTurn(this.request, "acquireLock"));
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
      this.#keep(callInTurnSync(this.request, "acquireLock"));
    } catch (error) {
      this.#goOnUnlocked(error);
    }
    return this;
  }

  /** @param {Turn} held */
  #keep(held) {
    this.#held = held;
    markLocksAtExit(calls);
    const { claim } = held.value;
    if (claim)
      this.#renewal = setInterval(() => asyncCalls.renewLock(claim).catch(debug), LOCK_RENEW_MS).unref();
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
    clearInterval(this.#renewal);
    held?.progress();
    return held;
  }

  async release() {
    const held = this.#take();
    try {
      if (held) this.wasLost = !(await asyncCalls.releaseLock(held.value.id));
    } catch (error) {
      this.onWarning(/** @type {Error} */ (error));
    } finally {
      held?.leave();
    }
  }

  releaseSync() {
    const held = this.#take();
    try {
      if (held) this.wasLost = !calls.releaseLock(held.value.id);
    } catch (error) {
      this.onWarning(/** @type {Error} */ (error));
    } finally {
      held?.leave();
    }
  }

  /**
   * Runs `step`, and releases the lock whatever happens.
   * @template T
   * @param {() => T | PromiseLike<T>} step
   */
  async during(step) {
    try {
      return await step();
    } finally {
      await this.release();
    }
  }

  /**
   * The sync version of `during`.
   * @template T
   * @param {() => T} step
   */
  duringSync(step) {
    try {
      return step();
    } finally {
      this.releaseSync();
    }
  }
}
