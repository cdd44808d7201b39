// Bounds the async calls that run at once. Each may have files open, and each lists the claims of the others.
// The addon needs none of this: libuv has four threads.

const MAX_RUNNING = 16;

/** What the holder of a lock calls. Others wait for it, so it does not wait behind them. */
const OF_A_HOLDER = /^(release_lock|renew_lock|read_document|write_document)$/;

export class Gate {
  #running = 0;
  /** @type {Set<() => void>} */
  #first = new Set();
  /** @type {Set<() => void>} */
  #rest = new Set();

  /**
   * Takes a place, at once or when the promise resolves.
   * @param {string} [name] That of a new call. One that has slept may hold a claim, and goes first.
   * @returns {Promise<void> | undefined}
   */
  enter(name) {
    if (this.#running >= MAX_RUNNING) {
      return new Promise((admit) =>
        (name === undefined || OF_A_HOLDER.test(name) ? this.#first : this.#rest).add(admit),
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
