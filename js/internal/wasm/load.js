// Finds and compiles a WASM module.

import { bundleDir, fs, nodePath } from "../builtins.js";
import { messageOf } from "../report.js";
import { bind } from "./driver.js";

/** @typedef {{ file: string, glue: import("./driver.js").Glue }} WasmModule */

/** @param {WasmModule} module */
export function loadWasm({ file, glue }) {
  const path = nodePath.join(bundleDir(), file);
  try {
    return bind(new WebAssembly.Module(fs.readFileSync(path)), glue, path);
  } catch (error) {
    throw new Error(`${path} cannot be loaded: ${messageOf(error)}`);
  }
}
