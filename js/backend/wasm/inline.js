// A WASM module that is part of the code, for bundles.

import { bind } from "./driver.js";

/**
 * @param {string} file
 * @param {import("./driver.js").Glue} glue
 * @param {string} base64
 * @returns {import("./load.js").WasmModule}
 */
export const wasmInline = (file, glue, base64) => ({
  file,
  load: () => bind(glue, Buffer.from(base64, "base64"), `inline:${file}`),
});
