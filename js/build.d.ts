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

/** A WASM module's bytes. */
declare module "base64:*" {
  const text: string;
  export default text;
}

/** The object at the head of a front. Only `js/state/front.js` may use it. */
declare const SETTINGS: import("./state/front-settings.js").FrontSettings & { requireBody(): unknown };

// What only Bun has.
interface ImportMeta {
  file?: string;
}
interface Error {
  sourceURL?: string;
}
