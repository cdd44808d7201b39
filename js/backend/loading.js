// Loads something at its first use: a backend, or the body behind the front.
// Hooks catch every error, so a failure is also printed on stderr, once for each thread.

import { isBundled } from "../support/builtins.js";
import { messageOf, warn } from "../support/report.js";
import { threadState } from "../support/thread.js";
import { sleep, sleepSync } from "../support/wait.js";

const PREFIX = "codex-pair-state: ";
/** The waits between tries while too many files are open. The core waits as long for any transient error. */
const RETRY_MS = [15, 30, 60];

/**
 * A failure is not remembered, so the next use tries again.
 * @template {object} T
 * @param {() => T} load
 */
export function lazy(load) {
  /** @type {T | undefined} */
  let loaded;

  /**
   * Loads, or gives the time to wait before the next try, or throws.
   * @param {number} failures
   */
  function attempt(failures) {
    try {
      requireNode20();
      loaded ??= load();
      return 0;
    } catch (error) {
      if (lacksDescriptors(error) && failures < RETRY_MS.length) return RETRY_MS[failures];
      warnOnce(error);
      throw error;
    }
  }

  return {
    get() {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) sleepSync(ms);
      }
      return loaded;
    },

    /**
     * Like `use(get())`, without blocking between tries. Unless a try fails, `use` runs before this returns.
     * @template R
     * @param {(loaded: T) => Promise<R>} use
     */
    async whenLoaded(use) {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) await sleep(ms);
      }
      return use(loaded);
    },
  };
}

export function requireNode20() {
  const { node } = process.versions;
  if (Number.parseInt(node, 10) < 20)
    throw unavailable(`it needs Node 20 or later, and this is Node ${node}`);
}

/**
 * The error of a call that has no backend.
 * @param {string} why
 * @param {unknown} [cause] It decides which cure the message names.
 */
export function unavailable(why, cause) {
  const message = `${PREFIX}${why}.${cause ? ` ${cureFor(cause)}` : ""}`;
  return Object.assign(new Error(message, cause ? { cause } : {}), { code: "ENOBACKEND" });
}

/** @param {unknown} error */
function warnOnce(error) {
  const thread = threadState();
  // The command prints its errors itself.
  if (!thread.hasWarned && BUILT_FILE !== "cli.mjs") warn(messageOf(error).replace(PREFIX, ""));
  thread.hasWarned = true;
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
