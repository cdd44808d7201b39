// Node's own modules. They are not imported, because that evaluates all their lazy getters, which slows every hook.

import Module from "node:module";

/** @type {typeof process.getBuiltinModule} */
export const builtin = process.getBuiltinModule ?? Module.createRequire(process.execPath);

export const fs = /* @__PURE__ */ builtin("node:fs");
export const nodePath = /* @__PURE__ */ builtin("node:path");

/** @param {string | undefined} file */
const folderOf = (file) => (file ? nodePath.dirname(file) : "");

/** The folder of the built file that this code is in, where the WASM modules are too. In a bundle it may be "". */
export function bundleDir() {
  // Only Bun has `file`. Its bundler would paste its author's path in place of `dirname` and `url`, but drops them
  // here as dead code. Bun's errors know the file that really runs.
  return import.meta.file
    ? folderOf(new Error().sourceURL)
    : (import.meta.dirname ??
        folderOf(import.meta.url && builtin("node:url").fileURLToPath(import.meta.url)));
}

/** Whether a user's bundler has moved this code, so that the files around it are none of ours. */
export const isBundled = () =>
  BUILT_FILE === null || !bundleDir() || !fs.existsSync(`${bundleDir()}/${BUILT_FILE}`);

/** The variable comes first, because Bun's `homedir` does not notice when it changes. */
export const homeDir = () =>
  process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || builtin("node:os").homedir();
