// What the build supplies when it bundles an entry point.

/** The package's version. */
declare const VERSION: string;

/** The name of the file in `dist/` that this code is in, or `null` in the form that users' bundlers get. */
declare const BUILT_FILE: string | null;

/** One WASM module: a file beside the code, or part of the code in the form for bundlers. */
declare module "wasm:*" {
  const module: import("./backend/wasm/load.js").WasmModule;
  export default module;
}

/** Node has this global, but TypeScript declares it only together with the DOM. */
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array);
  }
  class Instance {
    constructor(module: Module);
    exports: unknown;
  }
}
