// Limits how many async calls run at once, because each may have files open, and each has to list the others' claims.
// The addon needs no such limit: its calls run on libuv's four threads.

const MAX_RUNNING = 16;

/** The calls made while holding a lock. They go first, since the others may be waiting for that lock. */
const HOLDER_CALLS = /^(release_lock|renew_lock|read_document|write_document)$/;

export class Gate {
  #running = 0;
  /** @type {Set<() => void>} */
  #first = new Set();
  /** @type {Set<() => void>} */
  #rest = new Set();

  /**
   * Takes a place, at once or when the promise resolves.
   * @param {string} [name] The name of a new call. A call that comes back from a sleep gives none: it may hold a claim, so it goes first.
   * @returns {Promise<void> | undefined}
   */
  enter(name) {
    if (this.#running >= MAX_RUNNING) {
      return new Promise((admit) =>
        (name === undefined || HOLDER_CALLS.test(name) ? this.#first : this.#rest).add(admit),
      );
    }
    this.#running++;
  }

  leave() {
    const queue = this.#first.size > 0 ? this.#first : this.#rest;
    const [admit] = queue;
    if (queue.delete(admit)) admit();
    else this.#running--;
  }
}
