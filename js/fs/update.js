// The steps before and after the callback of `updateJson`, which the sync and the async function share.

import { Hold } from "../lock/hold.js";
import { checkFlag, checkFunction, checkMode, checkOptions, wrongArgument } from "../support/arguments.js";
import { UpdateCall } from "../support/callback.js";
import { checkJson } from "../support/json.js";
import { checkFilePath } from "../support/paths.js";

/** @import { JsonText } from "../generated/calls.js" */

const READ_ONLY = ["EACCES", "EPERM", "EROFS"];

export class Update {
  /** @type {{ call: UpdateCall, before: JsonText | undefined, unchanged: string | undefined, wasInFile: boolean } | undefined} */
  #begun;
  /** `failOpen` must not hide an error that the callback threw. */
  isInCallback = false;
  /** @type {unknown} */
  #lockError;

  /**
   * @param {unknown} path
   * @param {Function} update
   * @param {import("./json.js").FailOpenUpdateOptions<unknown> | import("./json.js").UpdateOptions<unknown>} [options]
   */
  constructor(path, update, options) {
    checkFunction("update", update);
    const {
      initial,
      mode,
      fsync,
      onCorrupt = "throw",
      failOpen,
      ...lock
    } = checkOptions(
      /** @type {Partial<import("./json.js").FailOpenUpdateOptions<unknown>>} */ (options),
      "initial",
      "mode",
      "fsync",
      "onCorrupt",
      "failOpen",
      "followSymlinks",
      "timeoutMs",
      "staleMs",
      "signal",
      "kernel",
    );
    if (onCorrupt !== "throw" && onCorrupt !== "reset")
      throw wrongArgument("onCorrupt", '"throw" or "reset"', onCorrupt);
    this.path = checkFilePath(path, failOpen);
    this.update = update;
    this.initial = initial === undefined ? undefined : checkJson("initial", initial);
    this.onCorrupt = onCorrupt;
    this.failOpen = checkFlag("failOpen", failOpen);
    this.hold = new Hold(this.path, { ...lock, shared: false }, "lease");
    this.how = {
      mode: checkMode(mode),
      fsync: checkFlag("fsync", fsync),
      verify: false,
      links: this.hold.request.links,
    };
  }

  /**
   * An update that changes nothing needs no writable folder, so such an error waits until there is something to write.
   * @param {any} error Why the lock cannot be had.
   */
  postpone(error) {
    if (!READ_ONLY.includes(error.code)) throw error;
    this.#lockError = error;
  }

  /**
   * The callback's argument.
   * @param {string} text The file's value as JSON, or empty if it has none.
   */
  begin(text) {
    const before = /** @type {JsonText | undefined} */ (text || this.initial);
    const value = before && JSON.parse(before);
    const call = new UpdateCall(this.update, value);
    // The core sees for itself that nothing has changed, but without the lock it must not be asked to write.
    const unchanged = this.#lockError ? call.argumentJson() : undefined;
    this.#begun = { call, before, unchanged, wasInFile: text !== "" };
    this.isInCallback = true;
    return value;
  }

  /**
   * The new value, and the arguments of the call that writes it, if one is needed.
   * @param {unknown} returned What the callback returned.
   */
  finish(returned) {
    if (!this.#begun) throw new Error("an update must begin before it can finish");
    const { call, before, unchanged, wasInFile } = this.#begun;
    const { result, json: after } = call.finish(returned);
    this.isInCallback = false;
    if (after === undefined || after === unchanged) return { result };
    if (this.#lockError) throw this.#lockError;
    const options = { ...this.how, fence: this.hold.fence };
    return {
      result,
      write: /** @type {const} */ ([this.path, { before, after, wasInFile }, this.onCorrupt, options]),
    };
  }
}
