// `codex-pair-state/pure`: the functions that touch no file. Nothing that it imports may need Node.

import base64 from "base64:pure";
import * as wasm from "./generated/wasm/pure.js";
import { pureFunctions } from "./pure/functions.js";

let isLoaded = false;
let hasWarned = false;

/** The module is compiled at the first call, so that an import never throws. */
function load() {
  try {
    if (!isLoaded) wasm.initSync({ module: Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)) });
    isLoaded = true;
  } catch (cause) {
    const message = `codex-pair-state: /pure needs WebAssembly, which cannot be used here (${cause}).`;
    // Hooks catch every error, so the first is printed too.
    if (!hasWarned) console.error(message);
    hasWarned = true;
    throw Object.assign(new Error(message, { cause }), { code: "ENOBACKEND" });
  }
}

/** @type {(name: string, value: unknown) => Uint8Array} */
function toBytes(name, value) {
  if (typeof value === "string") return new TextEncoder().encode(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const error = new TypeError(
    `${name} must be a string or bytes, but is ${value === null ? null : typeof value}`,
  );
  throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}

/** @type {<A extends unknown[], R>(call: (...args: A) => R) => (...args: A) => R} */
const afterLoading =
  (call) =>
  (...args) => {
    load();
    return call(...args);
  };

export const { clampReason, computeCacheKey, hashConcernBody, resolveAutoResume } = pureFunctions(
  {
    clampReason: afterLoading(wasm.clampReason),
    computeCacheKey: afterLoading(wasm.computeCacheKey),
    hashConcernBody: afterLoading(wasm.hashConcernBody),
    whyResume: afterLoading(({ kind, pluginVersion, currentVersion, at, now, quotaTtl, failuresTtl }) =>
      wasm.whyResume(kind, pluginVersion, currentVersion, at, now, quotaTtl, failuresTtl),
    ),
  },
  toBytes,
);
