// Calls of one thread that want the same lock queue here, in order, so that only the first polls the disk.
// The queue grants nothing: every call still takes the lock itself.

import { threadState } from "./thread.js";
import { monotonic } from "./wait.js";

/** @typedef {{ shared: boolean, admit?: () => void }} Member */
/** @typedef {{ members: Set<Member>, writers: number, movedAt: number, extending: number }} Queue */

/**
 * @typedef {object} Turn
 * @property {Promise<void> | undefined} ready There only if an earlier call conflicts with this one.
 * @property {() => boolean} isBehind Whether that is still so.
 * @property {() => void} progress Records that this call got the lock, or has finished with it.
 * @property {() => number} movedAt When a call in this queue last did that, on the monotonic clock.
 * @property {<T>(call: Promise<T>) => Promise<T>} whileExtending Records a call whose timeout may be extended, until it ends.
 * @property {() => boolean} isExtending Whether this queue has such a call.
 * @property {() => void} leave
 */

/**
 * @param {string} key
 * @param {boolean} shared
 * @returns {Turn}
 */
export function enqueue(key, shared) {
  const { queues } = threadState();
  const queue = queues.get(key) ?? { members: new Set(), writers: 0, movedAt: 0, extending: 0 };
  queues.set(key, queue);
  /** @type {Member} */
  const member = { shared };
  let behind = (shared ? queue.writers : queue.members.size) > 0;
  queue.members.add(member);
  if (!shared) queue.writers++;
  return {
    ready: behind
      ? new Promise((resolve) => {
          member.admit = () => {
            behind = false;
            resolve();
          };
        })
      : undefined,
    isBehind: () => behind,
    progress() {
      queue.movedAt = monotonic();
    },
    movedAt: () => queue.movedAt,
    whileExtending(call) {
      queue.extending++;
      return call.finally(() => queue.extending--);
    },
    isExtending: () => queue.extending > 0,
    leave() {
      queue.members.delete(member);
      if (!shared) queue.writers--;
      if (queue.members.size === 0) queues.delete(key);
      else admitNext(queue, !shared);
    },
  };
}

/**
 * Admits a writer at the head of the queue, or, once a writer has left, the readers there.
 * @param {Queue} queue
 * @param {boolean} writerLeft
 */
function admitNext({ members }, writerLeft) {
  let first = true;
  for (const member of members) {
    if (first || member.shared) member.admit?.();
    if (!member.shared || !writerLeft) return;
    first = false;
  }
}

/**
 * Runs `step` after every earlier one with the same key.
 * @template T
 * @param {string} key
 * @param {() => Promise<T>} step
 */
export async function inTurn(key, step) {
  const { ready, leave } = enqueue(key, false);
  try {
    // If `step` were named only once, webpack's minifier would paste its body here, where our variables shadow its own.
    return await (ready ? ready.then(step) : step());
  } finally {
    leave();
  }
}
