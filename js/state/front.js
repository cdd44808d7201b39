// The front of codex-pair-state. Generated: do not edit it. `codex-pair-state adopt` writes it anew.
//
// A hook's usual edit only joins paths and asks whether there is a pause file, so that is done here.
// Every other function loads the package's body at its first call.

import Module from "node:module";
import { evaluate } from "../support/evaluate.js";
import { pausePath } from "./places.js";

/** This file's name, and as seen from it: the plugin's root, and the body. */
const SELF = /** @type {string} */ ("state.mjs");
const PLUGIN_ROOT = /** @type {string | null} */ (null);
const BODY = /** @type {string} */ ("./state.cjs");

const builtin = process.getBuiltinModule ?? Module.createRequire(process.execPath);
const fs = builtin("node:fs");
const { dirname, join } = builtin("node:path");

/** The waits between tries while too many files are open. */
const RETRY_MS = [15, 30, 60];
/** @type {Record<string, Function> | undefined} */
let body;
let told = false;

// Node's resolver is slow, so it comes last.
/** @param {string} here */
function findBody(here) {
  if (BODY.startsWith(".")) return join(here, BODY);
  for (let dir = here; dir !== dirname(dir); dir = dirname(dir)) {
    const path = `${dir}/node_modules/${BODY}/dist/state.cjs`;
    if (fs.existsSync(path)) return path;
  }
  return builtin("node:module").createRequire(join(here, SELF)).resolve(BODY);
}

/** @param {string} here */
function evaluateBody(here) {
  const filename = fs.realpathSync.native(findBody(here));
  const exports = evaluate(filename, dirname(filename));
  if (PLUGIN_ROOT !== null) exports.setPluginRoot(join(here, PLUGIN_ROOT));
  return exports;
}

// Loads the body, or gives the time to wait before the next try, or throws.
/** @param {number} failures */
function load(failures) {
  const here =
    import.meta.dirname ?? (import.meta.url && dirname(builtin("node:url").fileURLToPath(import.meta.url)));
  const isBundled = !here || !fs.existsSync(`${here}/${SELF}`);
  try {
    // @ts-expect-error: the body lies beside the built front.
    body = isBundled ? require("./state.cjs") : evaluateBody(here);
    return 0;
  } catch (/** @type {any} */ cause) {
    let cure = "Reinstall codex-pair-state, or write its vendored copy again.";
    if (isBundled) cure = 'This code was bundled without it: import "codex-pair-state/inline/state" instead.';
    if (cause.code === "EMFILE" || cause.code === "ENFILE") {
      if (failures < RETRY_MS.length) return RETRY_MS[failures];
      cure = "Too many files are open: close some, or raise the limit (ulimit -n).";
    }
    const message = `codex-pair-state: its body cannot be loaded: ${cause.message.split("\n")[0]}. ${cure}`;
    // Hooks catch everything, so without this line reviews would just stop.
    if (!told) console.error(message);
    told = true;
    throw Object.assign(new Error(message, { cause }), { code: "ENOBACKEND" });
  }
}

/** @type {(name: string, args: unknown[]) => any} */
function call(name, args) {
  for (let failures = 0; !body; failures++) {
    const ms = load(failures);
    if (ms) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  }
  return body[name](...args);
}

/** @type {(name: string, args: unknown[]) => Promise<any>} */
async function callAsync(name, args) {
  for (let failures = 0; !body; failures++) {
    const ms = load(failures);
    if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
  }
  return body[name](...args);
}

/** @type {(name: string, fallback: number) => number} */
function variable(name, fallback) {
  const value = Number(process.env[name]?.trim() || Number.NaN);
  return value >= 0 ? value : fallback;
}

// The body words the error for a folder that is no string.
/** @type {(dir: unknown, place: string) => string} */
const below = (dir, place) => (typeof dir === "string" ? join(dir, place) : call("pairRoot", [dir]));

// Any answer but "there is no such file" is for the body to judge.
/** @param {string} dir */
function hasNoPauseFile(dir) {
  try {
    return typeof dir === "string" && !fs.statSync(pausePath(dir), { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/** @param {string} dir */
export const isPaused = (dir) => !hasNoPauseFile(dir) && call("isPaused", [dir]);
/** @param {string} dir */
export const readPauseInfo = (dir) => (hasNoPauseFile(dir) ? null : call("readPauseInfo", [dir]));

export { below, callAsync, variable };
