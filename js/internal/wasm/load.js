// Loads a WASM module from its two files: `NAME.wasm`, and `NAME.wasm.cjs` with its glue and the driver.
// The second stands apart so that a hook on the addon parses none of it.

import { builtin, bundleDir, fs, isBundled, nodePath } from "../builtins.js";
import { checkVersion } from "../envelope.js";
import { messageOf } from "../report.js";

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
      const driver = loadDriver(`${path}.cjs`);
      checkVersion(driver.version);
      return driver.bind(bytes, path);
    } catch (cause) {
      throw new Error(`${path} cannot be loaded: ${messageOf(cause)}`, { cause });
    }
  },
});

/**
 * `require` would cost a millisecond more. The driver gets our `JSON`, so that under Jest, which runs us in a
 * realm of its own, results belong to that realm.
 * @param {string} filename
 */
function loadDriver(filename) {
  const module = { exports: /** @type {Driver} */ ({}) };
  const source = fs.readFileSync(filename, "utf8");
  const run = builtin("node:vm").compileFunction(source, ["module", "require", "JSON"], { filename });
  run(module, builtin, JSON);
  return module.exports;
}
