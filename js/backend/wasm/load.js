// Loads a WASM module from its file, and its glue and driver from another, so that a hook on the addon parses neither.

import { bundleDir, fs, isBundled, nodePath } from "../../support/builtins.js";
import { evaluate } from "../../support/evaluate.js";
import { messageOf } from "../../support/report.js";
import { checkVersion } from "../envelope.js";

/** @import { Binding } from "../envelope.js" */

/** @typedef {{ file: string, load: () => Binding }} WasmModule */
/** @typedef {{ version: string, bind: (bytes: Uint8Array, path: string) => Binding }} Driver */

/**
 * @param {string} file
 * @param {() => WasmModule | undefined} inlined The module's inline form, if a bundler has taken it along.
 * @returns {WasmModule}
 */
export const wasmFile = (file, inlined) => ({
  file,
  load() {
    const path = nodePath.join(bundleDir(), file);
    // A bundle may happen to have the name of our file.
    const inline = isBundled() || !fs.existsSync(path) ? inlined() : undefined;
    if (inline) return inline.load();
    if (isBundled()) throw new Error(`this code was bundled without ${file}`);
    try {
      const bytes = fs.readFileSync(path);
      /** @type {Driver} */
      const driver = evaluate(`${path}.cjs`);
      checkVersion(driver.version);
      return driver.bind(bytes, path);
    } catch (cause) {
      throw new Error(`${path} cannot be loaded: ${messageOf(cause)}`, { cause });
    }
  },
});
