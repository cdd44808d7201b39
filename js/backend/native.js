// Drives the addon's calls. The other side is `crates/node`.

import { sleep } from "../support/wait.js";
import { panicked, parseEnvelope } from "./envelope.js";

/** @import { Argument, Binding } from "./envelope.js" */

/**
 * @typedef {object} Addon
 * @property {() => string} [version]
 * @property {() => void} attach
 * @property {(name: string, args: Argument[], parseDate: typeof Date.parse) => string} call
 * @property {(name: string, args: Argument[]) => Promise<string>} start
 * @property {(parked: number, aborted: boolean) => Promise<string>} wake
 */

/**
 * @param {Addon} addon
 * @param {string} path
 * @returns {Binding}
 */
export function bind(addon, path) {
  addon.attach();
  return {
    backend: "native",
    path,
    call(name, args) {
      try {
        return parseEnvelope(addon.call(name, args, Date.parse));
      } catch (error) {
        throw panicked(name, error);
      }
    },
    async callAsync(name, args, signal) {
      try {
        let step = parseEnvelope(await addon.start(name, args));
        while (step.parked !== undefined) {
          await sleep(step.sleep, signal);
          step = parseEnvelope(await addon.wake(step.parked, signal?.aborted === true));
        }
        return step;
      } catch (error) {
        throw panicked(name, error);
      }
    },
  };
}
