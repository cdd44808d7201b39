// Takes a lock call through this thread's queue to the core.

import { checkFlag, checkNumber, checkSignal } from "./arguments.js";
import { call, callAsync } from "./primitives.js";
import { enqueue } from "./turns.js";
import { abortError, sleep } from "./wait.js";

/** @import { Argument } from "./envelope.js" */

/** @typedef {{ path: string, timeoutMs: number, signal?: AbortSignal, shared: boolean, kernel: boolean }} Request */

/**
 * @param {string} path
 * @param {{ timeoutMs?: number, signal?: AbortSignal, shared?: boolean, kernel?: boolean }} options
 * @returns {Request}
 */
export const lockRequest = (path, { timeoutMs, signal, shared, kernel }) => ({
  path,
  timeoutMs: checkNumber("timeoutMs", timeoutMs) ?? 2000,
  signal: checkSignal(signal),
  shared: checkFlag("shared", shared) ?? false,
  kernel: checkFlag("kernel", kernel) ?? false,
});

/** @param {Request} request */
function joinQueue({ path, signal, shared, kernel }) {
  if (signal?.aborted) throw abortError(signal);
  return enqueue(`${kernel ? "kernel" : "claims"} ${path}`, shared);
}

/**
 * Makes a call that takes a lock. The caller must `leave` the queue once the lock is released.
 * @param {string} name
 * @param {Request} request
 * @param {Argument[]} args
 * @returns {Promise<{ value: any, leave: () => void }>}
 */
export async function callInTurn(name, request, ...args) {
  const { path, timeoutMs, signal, shared, kernel } = request;
  const { ready, isBehind, leave } = joinQueue(request);
  try {
    let waited = 0;
    if (ready) {
      // A call whose time runs out here still goes to the core, which names the holder.
      const began = performance.now();
      if (timeoutMs > 0) await sleep(timeoutMs, signal, ready);
      if (signal?.aborted) throw abortError(signal);
      waited = Math.ceil(performance.now() - began);
    }
    const how = [timeoutMs, waited, shared, kernel, false, isBehind()];
    return { value: await callAsync(name, [path, ...how, ...args], signal), leave };
  } catch (error) {
    leave();
    throw error;
  }
}

/**
 * The sync twin of `callInTurn`. It cannot wait in the queue, so the core is told if it would have to.
 * @param {string} name
 * @param {Request} request
 * @param {Argument[]} args
 * @returns {{ value: any, leave: () => void }}
 */
export function callInTurnSync(name, request, ...args) {
  const { path, timeoutMs, shared, kernel } = request;
  const { isBehind, leave } = joinQueue(request);
  try {
    return {
      value: call(name, path, timeoutMs, 0, shared, kernel, true, isBehind(), ...args),
      leave,
    };
  } catch (error) {
    leave();
    throw error;
  }
}
