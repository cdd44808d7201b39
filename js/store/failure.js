// What a store's method does when the disk or a lock refuses.

import { codeOf } from "../support/errno.js";
import { messageOf, warn } from "../support/report.js";
import { HOW_TO_MOVE } from "./options.js";

/** @typedef {Parameters<ReturnType<typeof import("../generated/calls.js").storeCalls>["storeGet"]>[0]} Scope */
/** @typedef {<T>(step: (scope: Scope) => T) => T | undefined} Run Gives `undefined` where the store fails open. */

/**
 * The names of the stores whose failure has been reported.
 * @type {Set<string>}
 */
const reported = new Set();

/**
 * Gives a function that runs one step of a store. With `failOpen` a failure gives `undefined`, unless the caller is at fault.
 * @param {string} name
 * @param {{ dir?: unknown, failOpen?: boolean | undefined }} options
 * @returns {<T>(step: () => T) => T | undefined}
 */
export function attempts(name, { dir, failOpen }) {
  return (step) => {
    try {
      return step();
    } catch (error) {
      if (error instanceof TypeError) throw error;
      if (dir === undefined && isAboutFolder(error)) error.message += `. ${HOW_TO_MOVE}`;
      if (!failOpen) throw error;
      // The loader has reported that one itself.
      if (!reported.has(name) && codeOf(error) !== "ENOBACKEND")
        warn(`going on without the store ${JSON.stringify(name)}: ${messageOf(error)}`);
      reported.add(name);
      return undefined;
    }
  };
}

/**
 * Whether another folder could be the cure.
 * @param {any} error
 * @returns {error is Error}
 */
const isAboutFolder = (error) => "syscall" in error || ["EACCES", "ELOOP", "ENOTDIR"].includes(error.code);
