// Chooses a backend at the first call, so that an import never throws and loads nothing.

import { TABLE_HASH } from "../generated/constants.js";
import { isBundled } from "../support/builtins.js";
import { debug, messageOf } from "../support/report.js";
import { threadState } from "../support/thread.js";
import { loadNative } from "./addon.js";
import { open } from "./envelope.js";
import { identify } from "./identify.js";
import { lazy, unavailable } from "./loading.js";

/** @import { Argument, Binding } from "./envelope.js" */
/** @import { WasmModule } from "./wasm/load.js" */

/** @typedef {Binding & { nativeError?: string }} Chosen */

/**
 * @template Calls
 * @typedef {{ [K in keyof Calls]: Calls[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<R> : never }} Async
 */

/**
 * The calls of one part of the table, on the addon or else on `wasm`.
 * @template Calls
 * @param {(call: (name: string, args: Argument[]) => unknown) => Calls} part
 * @param {WasmModule} wasm
 */
export function connect(part, wasm) {
  const { get: binding, whenLoaded } = lazy(() => choose(wasm));
  /** @param {AbortSignal} [signal] */
  const abortable = (signal) =>
    /** @type {Async<Calls>} */ (
      part(async (name, args) => open(await whenLoaded((it) => it.callAsync(name, args, signal)), signal))
    );
  return {
    binding,
    calls: part((name, args) => open(binding().call(name, args))),
    asyncCalls: abortable(),
    abortable,
  };
}

/**
 * @param {WasmModule} wasm
 * @returns {Chosen}
 */
function choose(wasm) {
  const wanted = process.env.CODEX_PAIR_BACKEND || undefined;
  if (wanted !== undefined && wanted !== "native" && wanted !== "wasm") {
    throw unavailable(`CODEX_PAIR_BACKEND must be native or wasm, not ${JSON.stringify(wanted)}`);
  }
  let nativeError;
  if (wanted !== "wasm") {
    try {
      return once("addon", isBundled() ? refuseNative : loadNative);
    } catch (error) {
      nativeError = messageOf(error);
      if (wanted) throw unavailable(`CODEX_PAIR_BACKEND is native, but ${nativeError}`, error);
    }
  }
  try {
    const binding = once(wasm.file, wasm.load);
    if (nativeError === undefined) return binding;
    debug(`using WASM, because ${nativeError}`);
    return { ...binding, nativeError };
  } catch (error) {
    const native = nativeError ?? "not tried, because CODEX_PAIR_BACKEND is wasm";
    throw unavailable(`no backend could be loaded. Native: ${native}. WASM: ${messageOf(error)}`, error);
  }
}

/**
 * A bundle must not run on one backend for its author, who has `node_modules`, and on another for its users.
 * @returns {never}
 */
function refuseNative() {
  throw Object.assign(new Error("a bundle has no addon"), { code: "ENOADDON" });
}

/**
 * Each entry point and each module format is a file of its own, but a thread must have one identity and
 * one list of its locks.
 * @param {string} name
 * @param {() => Binding} load
 * @returns {Binding}
 */
function once(name, load) {
  const { bindings } = threadState();
  const key = `${TABLE_HASH}/${name}`;
  const binding = bindings.get(key) ?? load();
  if (!bindings.has(key)) {
    identify(binding);
    bindings.set(key, binding);
  }
  return binding;
}
