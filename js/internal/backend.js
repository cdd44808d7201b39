// Chooses a backend at the first call, so that an import never throws and loads nothing.

import { builtin, bundleDir } from "./builtins.js";
import { open } from "./envelope.js";
import { loadNative } from "./native.js";
import { debug, messageOf } from "./report.js";
import { threadState } from "./thread.js";
import { loadWasm } from "./wasm/driver.js";

/** @import { Argument, Binding } from "./envelope.js" */
/** @import { WasmModule } from "./wasm/driver.js" */

/** @typedef {Binding & { nativeError?: string }} Chosen */

const CURE =
  "Reinstall codex-pair-state. An install from git needs its prepare script, which --ignore-scripts skips; " +
  "in a checkout, run npm run build.";

/**
 * The calls of one part of the table, on the addon or else on `wasm`.
 * @param {WasmModule} wasm
 */
export function connect(wasm) {
  /** @type {Chosen | undefined} */
  let chosen;
  const binding = () => (chosen ??= choose(wasm));
  return {
    binding,
    /** @type {(name: string, ...args: Argument[]) => any} */
    call: (name, ...args) => open(binding().call(name, args)),
    /** @type {(name: string, args: Argument[], signal?: AbortSignal) => Promise<any>} */
    callAsync: async (name, args, signal) => open(await binding().callAsync(name, args, signal), signal),
  };
}

/**
 * @param {WasmModule} wasm
 * @returns {Chosen}
 */
function choose(wasm) {
  const wanted = process.env.CODEX_PAIR_BACKEND || undefined;
  if (wanted !== undefined && wanted !== "native" && wanted !== "wasm") {
    throw unavailable(`CODEX_PAIR_BACKEND must be native or wasm, not ${JSON.stringify(wanted)}.`);
  }
  let nativeError;
  if (wanted !== "wasm") {
    try {
      return once("addon", loadNative);
    } catch (error) {
      nativeError = messageOf(error);
      if (wanted) throw unavailable(`CODEX_PAIR_BACKEND is native, but ${nativeError}. ${CURE}`);
    }
  }
  try {
    const binding = once(wasm.file, () => loadWasm(wasm));
    if (nativeError === undefined) return binding;
    debug(`using WASM, because ${nativeError}`);
    return { ...binding, nativeError };
  } catch (error) {
    const native = nativeError ?? "not tried, because CODEX_PAIR_BACKEND is wasm";
    throw unavailable(`no backend could be loaded. Native: ${native}. WASM: ${messageOf(error)}. ${CURE}`);
  }
}

/** @param {string} why */
const unavailable = (why) => Object.assign(new Error(`codex-pair-state: ${why}`), { code: "ENOBACKEND" });

/**
 * Each entry point is a bundle of its own, but a thread must have one identity and one list of its locks.
 * @param {string} name
 * @param {() => Binding} load
 */
function once(name, load) {
  const { bindings } = threadState();
  const key = `${bundleDir()}/${name}`;
  let binding = bindings.get(key);
  if (!binding) {
    binding = load();
    open(binding.call("identify", [builtin("node:os").hostname(), process.platform === "linux"]));
    bindings.set(key, binding);
  }
  return binding;
}
