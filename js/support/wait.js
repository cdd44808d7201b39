// Waiting, with and without the event loop.

/** The longest delay that a timer takes. A larger one would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Milliseconds on a monotonic clock. Unlike `performance.now()`, this loads no further module of Node's. */
export const monotonic = () => process.uptime() * 1000;

/**
 * Resolves after `ms`, or earlier when `signal` aborts or `event` happens. It leaves no timer behind.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @param {Promise<void>} [event]
 * @returns {Promise<void>}
 */
export function sleep(ms, signal, event) {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.min(ms, MAX_TIMER_MS));
    signal?.addEventListener("abort", end);
    event?.then(end);
  });
}

/** @param {number} ms */
export function sleepSync(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/**
 * The error that Node's own functions give for an aborted signal.
 * @param {AbortSignal} [signal]
 */
export const abortError = (signal) =>
  Object.assign(new Error("The operation was aborted", { cause: signal?.reason }), {
    name: "AbortError",
    code: "ABORT_ERR",
  });
