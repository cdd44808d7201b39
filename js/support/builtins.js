// Node's own modules. An `import` of one would evaluate all its lazy getters, on every hook's clock.

import Module from "node:module";

/** @type {typeof process.getBuiltinModule} */
export const builtin = process.getBuiltinModule ?? Module.createRequire(process.execPath);

export const fs = /* @__PURE__ */ builtin("node:fs");
export const nodePath = /* @__PURE__ */ builtin("node:path");

/** The folder of the built file that this code is in, where the WASM modules are too. In a bundle it may be "". */
export const bundleDir = () =>
  import.meta.dirname ??
  (import.meta.url ? nodePath.dirname(builtin("node:url").fileURLToPath(import.meta.url)) : "");

/** Whether a user's bundler has moved this code, so that the files around it are none of ours. */
export const isBundled = () =>
  BUILT_FILE === null || !bundleDir() || !fs.existsSync(`${bundleDir()}/${BUILT_FILE}`);

/** Bun's `homedir` misses a change of the variable. */
export const homeDir = () =>
  process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || builtin("node:os").homedir();
