// Takes a lock call through this thread's queue to the core.

import { abortable, asyncCalls, calls } from "../backend/primitives.js";
import { LEASE_TIMEOUT_MS, LOCK_TIMEOUT_MS } from "../generated/constants.js";
import { checkFlag, checkLinks, checkNumber, checkSignal } from "../support/arguments.js";
import { enqueue } from "../support/queue.js";
import { abortError, monotonic, sleep } from "../support/wait.js";

/** @typedef {Parameters<typeof asyncCalls.acquireLock>[1]} Lock */
/** @typedef {ReturnType<typeof lockRequest>} Request */
/** @import { Turn } from "../support/queue.js" */

const POLL_MS = 100;

/**
 * @param {string} path
 * @param {{ timeoutMs?: number, staleMs?: number, signal?: AbortSignal, shared?: boolean, kernel?: boolean, followSymlinks?: boolean }} options
 * @param {Lock["kind"]} kind
 */
export const lockRequest = (path, { timeoutMs, staleMs, signal, shared, kernel, followSymlinks }, kind) => ({
  path,
  kind,
  createParents: true,
  links: /** @type {Lock["links"]} */ (checkLinks(followSymlinks)),
  staleMs: checkNumber("staleMs", staleMs),
  timeoutMs: checkNumber("timeoutMs", timeoutMs) ?? (kind === "lease" ? LEASE_TIMEOUT_MS : LOCK_TIMEOUT_MS),
  isDefaultTimeout: timeoutMs === undefined,
  extendsTimeout: timeoutMs === undefined && kind === "lease",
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
 * Waits behind this thread's earlier calls, and gives how much of the timeout that has used up. The default
 * timeout starts again whenever one of them makes progress, since a long queue of our own is no reason to fail.
 * @param {Request} request
 * @param {Turn} turn
 */
async function waitInQueue({ timeoutMs, isDefaultTimeout, extendsTimeout, signal }, turn) {
  const began = monotonic();
  const start = () => (isDefaultTimeout ? Math.max(began, turn.movedAt()) : began);
  while (timeoutMs > 0 && turn.isBehind()) {
    const left = start() + timeoutMs - monotonic();
    // An earlier write may wait past its own timeout while the lock changes hands, and then those behind it do too.
    if (left <= 0 && !(extendsTimeout && turn.isExtending())) break;
    await sleep(left > 0 ? left : POLL_MS, signal, turn.ready);
    if (signal?.aborted) throw abortError(signal);
  }
  return Math.ceil(monotonic() - start());
}

/** @typedef {"acquireLock" | "appendLine" | "recordDiagnostic"} LockingCall */
/**
 * A locking call's arguments between its path and its lock options.
 * @template {LockingCall} Name
 * @typedef {Parameters<typeof calls[Name]> extends [string, ...infer Args, Lock] ? Args : never} ArgsOf
 */

/**
 * Makes a call that takes a lock. The caller must `leave` the queue once the lock is released.
 * @template {LockingCall} Name
 * @param {Request} request
 * @param {Name} name
 * @param {ArgsOf<Name>} args
 * @returns {Promise<Turn & { value: ReturnType<typeof calls[Name]> }>}
 */
export async function callInTurn(request, name, ...args) {
  const turn = joinQueue(request);
  try {
    // A call whose time runs out in the queue still goes to the core, which names the holder.
    const waitedMs = turn.ready ? await waitInQueue(request, turn) : 0;
    const lock = { waitedMs, blocking: false, behindOwnThread: turn.isBehind(), ...request };
    /** @type {Function} */
    const call = (request.signal ? abortable(request.signal) : asyncCalls)[name];
    const pending = call(request.path, ...args, lock);
    const value = await (request.extendsTimeout && !lock.behindOwnThread
      ? turn.whileExtending(pending)
      : pending);
    turn.progress();
    return { value, ...turn };
  } catch (error) {
    turn.leave();
    throw error;
  }
}

/**
 * The sync version of `callInTurn`. It cannot wait in the queue, so the core is told if it would have to.
 * @template {LockingCall} Name
 * @param {Request} request
 * @param {Name} name
 * @param {ArgsOf<Name>} args
 * @returns {Turn & { value: ReturnType<typeof calls[Name]> }}
 */
export function callInTurnSync(request, name, ...args) {
  const turn = joinQueue(request);
  try {
    const lock = { waitedMs: 0, blocking: true, behindOwnThread: turn.isBehind(), ...request };
    /** @type {Function} */
    const call = calls[name];
    return { value: call(request.path, ...args, lock), ...turn };
  } catch (error) {
    turn.leave();
    throw error;
  }
}
