// What the build supplies when it bundles an entry point.

/** The package's version. */
declare const VERSION: string;

/** One WASM module's file name and wasm-bindgen glue. */
declare module "wasm:*" {
  const module: import("./wasm/load.js").WasmModule;
  export default module;
}

/** Node has this global, but TypeScript declares it only together with the DOM. */
declare namespace WebAssembly {
  class Module {
    constructor(bytes: Uint8Array);
  }
}
