// Loads a backend at its first call. Hooks catch everything, so a failure is also told on stderr.

import { isBundled } from "../support/builtins.js";
import { messageOf, warn } from "../support/report.js";
import { threadState } from "../support/thread.js";
import { sleep, sleepSync } from "../support/wait.js";

/** @import { Binding } from "./envelope.js" */

const PREFIX = "codex-pair-state: ";
/** The waits between tries while descriptors are short: what the core gives any transient error. */
const RETRY_MS = [15, 30, 60];

/**
 * The ways to a binding that `load` makes. A failure is not remembered, so the next call tries again.
 * @template {Binding} B
 * @param {() => B} load
 */
export function onFirstCall(load) {
  /** @type {B | undefined} */
  let loaded;

  /**
   * Loads, or gives the time to wait before the next try, or throws.
   * @param {number} failures
   */
  function attempt(failures) {
    try {
      loaded ??= load();
      return 0;
    } catch (error) {
      if (lacksDescriptors(error) && failures < RETRY_MS.length) return RETRY_MS[failures];
      tellOnce(error);
      throw error;
    }
  }

  return {
    binding() {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) sleepSync(ms);
      }
      return loaded;
    },

    /** @type {Binding["callAsync"]} */
    async callAsync(name, args, signal) {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) await sleep(ms);
      }
      return loaded.callAsync(name, args, signal);
    },
  };
}

/**
 * The error of a call that has no backend.
 * @param {string} why
 * @param {unknown} [cause] It decides the cure.
 */
export function unavailable(why, cause) {
  const message = `${PREFIX}${why}.${cause ? ` ${cureFor(cause)}` : ""}`;
  return Object.assign(new Error(message, cause ? { cause } : {}), { code: "ENOBACKEND" });
}

/** @param {unknown} error */
function tellOnce(error) {
  const thread = threadState();
  // The command prints its errors itself.
  if (!thread.toldUnavailable && BUILT_FILE !== "cli.mjs") warn(messageOf(error).replace(PREFIX, ""));
  thread.toldUnavailable = true;
}

/** @type {(error: any) => any} */
const rootOf = (error) => (error?.cause ? rootOf(error.cause) : error);

/** @param {unknown} error */
const lacksDescriptors = (error) => ["EMFILE", "ENFILE"].includes(rootOf(error)?.code);

/** @param {unknown} error */
function cureFor(error) {
  const { code, message } = rootOf(error);
  if (lacksDescriptors(error)) return "Too many files are open: close some, or raise the limit (ulimit -n).";
  if (/out of memory|allocate/i.test(message))
    return "There is too little address space: raise the limit (ulimit -v), or give node --disable-wasm-trap-handler.";
  if (/WebAssembly is not defined/.test(message)) return "Run node without --jitless, which has no WASM.";
  if (["EACCES", "EPERM", "ERR_ACCESS_DENIED"].includes(code)) return "Let this process read that file.";
  if (code === "ENOADDON") return 'For the addon, mark "codex-pair-state" as external and install it.';
  if (isBundled())
    return 'Import "codex-pair-state/inline/state", "codex-pair-state/inline/fs" and so on instead.';
  return "Reinstall codex-pair-state, or write its vendored copy again. In a checkout, run npm run build.";
}
