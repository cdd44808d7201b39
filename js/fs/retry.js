import { calls } from "../backend/primitives.js";
import { TRANSIENT_CODES } from "../generated/constants.js";
import {
  checkFunction,
  checkNumber,
  checkOptions,
  checkSignal,
  checkString,
  checkSyncResult,
  unlessIndex,
} from "../support/arguments.js";
import { codeOf, staleErrno } from "../support/errno.js";
import { abortError, monotonic, sleep, sleepSync } from "../support/wait.js";

/** The errors that a busy kernel or a flaky mount gives once, and not on the next try. */
export const TRANSIENT_FS_CODES = new Set(TRANSIENT_CODES);

/**
 * @typedef {object} RetryOptions
 * @property {number} [retries] How many tries may follow the first, 3 by default.
 * @property {number} [baseDelayMs] The mean wait before the first retry, 15 by default. It doubles each time.
 * @property {number} [maxDelayMs] The largest mean wait, 150 by default.
 * @property {number} [deadlineMs] No try begins later than this long after the call.
 * @property {AbortSignal} [signal]
 */

/**
 * @param {unknown} op
 * @param {RetryOptions} [options]
 */
function schedule(op, options) {
  checkFunction("op", op);
  const { retries, baseDelayMs, maxDelayMs, deadlineMs, signal } = checkOptions(
    unlessIndex(options),
    "retries",
    "baseDelayMs",
    "maxDelayMs",
    "deadlineMs",
    "signal",
  );
  const backoff = {
    retries: checkNumber("retries", retries),
    baseMs: checkNumber("baseDelayMs", baseDelayMs),
    maxMs: checkNumber("maxDelayMs", maxDelayMs),
  };
  // A budget that the caller computed may have run out already.
  const budget = typeof deadlineMs === "number" && deadlineMs < 0 ? 0 : checkNumber("deadlineMs", deadlineMs);
  const deadline = monotonic() + (budget ?? Infinity);
  if (checkSignal(signal)?.aborted) throw signal?.reason ?? abortError(signal);
  let failed = 0;
  return {
    signal,
    /** @param {any} error Thrown again if there is to be no retry. */
    delayAfter(error) {
      const syscall = typeof error?.syscall === "string" ? error.syscall : "";
      const ms = calls.retryDelay(backoff, failed++, deadline - monotonic());
      if (ms === null || !calls.isTransient(codeOf(error), syscall)) throw error;
      return ms;
    },
    isOver: () => signal?.aborted || monotonic() >= deadline,
  };
}

/**
 * Runs `op` again after a transient file error, with jittered back-off. It throws `op`'s own last error.
 * @template T
 * @param {() => T | PromiseLike<T>} op
 * @param {RetryOptions} [options]
 * @returns {Promise<T>}
 */
export async function withTransientFsRetry(op, options) {
  const { signal, delayAfter, isOver } = schedule(op, options);
  for (;;) {
    try {
      return await op();
    } catch (error) {
      await sleep(delayAfter(error), signal);
      if (isOver()) throw error;
    }
  }
}

/**
 * The sync version of `withTransientFsRetry`.
 * @template T
 * @param {() => T} op
 * @param {RetryOptions} [options]
 * @returns {T}
 */
export function withTransientFsRetrySync(op, options) {
  const { delayAfter, isOver } = schedule(op, options);
  for (;;) {
    try {
      return checkSyncResult("op", op());
    } catch (error) {
      if (!isOver()) sleepSync(delayAfter(error));
      if (isOver()) throw error;
    }
  }
}

/**
 * Whether a crashed hook's stderr shows a transient file error, and so no verdict.
 * @param {string} text
 * @returns {boolean}
 */
export const isTransientFsStderr = (text) =>
  calls.isTransientFsStderr(checkString("text", text), staleErrno());
