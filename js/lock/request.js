// Takes a lock call through this thread's queue to the core.

import { abortable, asyncCalls } from "../backend/primitives.js";
import { LOCK_TIMEOUT_MS } from "../generated/constants.js";
import { checkFlag, checkLinks, checkNumber, checkSignal } from "../support/arguments.js";
import { enqueue } from "../support/queue.js";
import { abortError, monotonic, sleep } from "../support/wait.js";

/** @typedef {Parameters<typeof asyncCalls.acquireLock>[1]} Lock */
/** @typedef {ReturnType<typeof lockRequest>} Request */

/**
 * @param {string} path
 * @param {{ timeoutMs?: number, staleMs?: number, signal?: AbortSignal, shared?: boolean, kernel?: boolean, followSymlinks?: boolean }} options
 * @param {Lock["tenure"]} tenure
 */
export const lockRequest = (
  path,
  { timeoutMs, staleMs, signal, shared, kernel, followSymlinks },
  tenure,
) => ({
  path,
  tenure,
  links: /** @type {Lock["links"]} */ (checkLinks(followSymlinks)),
  staleMs: checkNumber("staleMs", staleMs),
  timeoutMs: checkNumber("timeoutMs", timeoutMs) ?? LOCK_TIMEOUT_MS,
  signal: checkSignal(signal),
  mode: /** @type {Lock["mode"]} */ (checkFlag("shared", shared) ? "shared" : "exclusive"),
  mechanism: /** @type {Lock["mechanism"]} */ (checkFlag("kernel", kernel) ? "kernel" : "claims"),
});

/** @param {Request} request */
function joinQueue({ path, signal, mode, mechanism }) {
  if (signal?.aborted) throw abortError(signal);
  return enqueue(`${mechanism} ${path}`, mode === "shared");
}

/**
 * Makes a call that takes a lock. The caller must `leave` the queue once the lock is released.
 * @template T
 * @param {Request} request
 * @param {(calls: typeof asyncCalls, lock: Lock) => Promise<T>} call
 */
export async function callInTurn(request, call) {
  const { timeoutMs, signal } = request;
  const { ready, isBehind, leave } = joinQueue(request);
  try {
    let waitedMs = 0;
    if (ready) {
      // A call whose time runs out here still goes to the core, which names the holder.
      const began = monotonic();
      if (timeoutMs > 0) await sleep(timeoutMs, signal, ready);
      if (signal?.aborted) throw abortError(signal);
      waitedMs = Math.ceil(monotonic() - began);
    }
    // Node 20 takes ten times as long if the spread comes first.
    const lock = { waitedMs, blocking: false, behindOwnThread: isBehind(), ...request };
    return { value: await call(signal ? abortable(signal) : asyncCalls, lock), leave };
  } catch (error) {
    leave();
    throw error;
  }
}

/**
 * The sync twin of `callInTurn`. It cannot wait in the queue, so the core is told if it would have to.
 * @template T
 * @param {Request} request
 * @param {(lock: Lock) => T} call
 */
export function callInTurnSync(request, call) {
  const { isBehind, leave } = joinQueue(request);
  try {
    return { value: call({ waitedMs: 0, blocking: true, behindOwnThread: isBehind(), ...request }), leave };
  } catch (error) {
    leave();
    throw error;
  }
}
