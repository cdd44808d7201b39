// Node's own modules. An `import` of one would evaluate all its lazy getters, on every hook's clock.

import Module from "node:module";

/** @type {typeof process.getBuiltinModule} */
export const builtin = process.getBuiltinModule ?? Module.createRequire(process.execPath);

export const fs = /* @__PURE__ */ builtin("node:fs");
export const nodePath = /* @__PURE__ */ builtin("node:path");

/** The folder of the built file that this code is in, where the WASM modules are too. */
export const bundleDir = () =>
  import.meta.dirname ?? nodePath.dirname(builtin("node:url").fileURLToPath(import.meta.url));

/** Bun's `homedir` misses a change of the variable. */
export const homeDir = () =>
  process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || builtin("node:os").homedir();
