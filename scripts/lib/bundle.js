// Builds the JavaScript of `dist/`. docs/architecture.md says what each file is for.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { readManifest } from "./manifest.js";
import { ROOT } from "./run.js";

/** @import { BuildOptions, Plugin } from "esbuild" */

const JS = join(ROOT, "js");
const TARGET = "node20.0";

/**
 * A placeholder that becomes `require` once esbuild, which would follow or rewrite the call, is done. Bundlers that
 * ignore the `module` condition, such as Bun's, find the inline WASM through it. Node makes it only if a file is missing.
 */
const REQUIRE = "REQUIRE_IN_BUNDLE";

const NO_IMPORT_META = { "import.meta.url": "undefined", "import.meta.file": "undefined" };

/**
 * @param {string | null} builtFile
 * @param {BuildOptions} options
 */
async function build(builtFile, { define, plugins = [], ...options }) {
  const esbuild = await import("esbuild");
  const constants = {
    VERSION: JSON.stringify(readManifest(ROOT).version),
    BUILT_FILE: JSON.stringify(builtFile),
  };
  return esbuild.build({
    absWorkingDir: ROOT,
    bundle: true,
    platform: "node",
    target: TARGET,
    minifySyntax: true,
    define: { ...constants, ...define },
    logLevel: "warning",
    plugins: [...plugins, wasmAsText],
    ...options,
  });
}

/**
 * Makes up the modules whose specifiers match `filter`. Their own imports start at `js/`.
 * @param {RegExp} filter
 * @param {(name: string) => string} sourceOf It gets the part of the specifier after the colon.
 * @returns {Plugin}
 */
export const virtualModule = (filter, sourceOf) => ({
  name: filter.source,
  setup(bundler) {
    const namespace = "virtual";
    bundler.onResolve({ filter }, ({ path, importer }) =>
      importer === path ? null : { path, namespace, sideEffects: false },
    );
    bundler.onLoad({ filter, namespace }, ({ path }) => ({
      contents: sourceOf(path.split(":")[1]),
      resolveDir: JS,
    }));
  },
});

const wasmAsText = virtualModule(
  /^base64:/,
  (name) => `export default "${readFileSync(join(JS, "generated", "wasm", `${name}_bg.wasm`), "base64")}";`,
);

const wasmAsFile = virtualModule(
  /^wasm:/,
  (name) => `import { wasmFile } from "./backend/wasm/load.js";
    export default wasmFile("${name}.wasm", () => {
      try { return ${REQUIRE}("./inline/${name}.wasm.js").default; } catch {}
    });`,
);

/** Only an old Node needs `node:module`, and CommonJS can wait until it does. */
const lazyNodeModule = virtualModule(
  /^node:module$/,
  () => 'export default { createRequire: (path) => require("node:module").createRequire(path) };',
);

/**
 * Writes one file, since every further module would cost a hook 0.6 ms.
 * @param {string} contents The source. Its imports start at `js/`.
 * @param {string} outfile
 * @param {BuildOptions} options
 * @returns {Promise<{ exports: string[], wasm: string[] }>} Its exports, and the WASM modules that it may load.
 */
export async function bundleSource(contents, outfile, { plugins = [], ...options }) {
  const { metafile } = await build(basename(outfile), {
    stdin: { contents, resolveDir: JS },
    // Less to parse on every start. Top-level names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    outfile,
    metafile: true,
    plugins: [wasmAsFile, ...plugins],
    ...options,
  });
  let code = readFileSync(outfile, "utf8").replaceAll(REQUIRE, "require");
  // A second pass takes the file as a script, and so shortens its local names but not its top-level ones.
  if (options.format === "cjs") {
    const { transform } = await import("esbuild");
    ({ code } = await transform(code, { minify: true, lineLimit: 200, target: TARGET }));
  }
  writeFileSync(outfile, code);
  const [{ inputs, exports }] = Object.values(metafile?.outputs ?? {});
  return {
    exports,
    wasm: Object.keys(inputs).flatMap((input) => /^virtual:wasm:(.*)/.exec(input)?.[1] ?? []),
  };
}

/**
 * @param {string} contents It assigns to `module.exports`: esbuild would turn each `export` into two getters.
 * @param {string} outfile
 */
export const bundleCommonJs = (contents, outfile) =>
  bundleSource(`"use strict"; ${contents}`, outfile, {
    format: "cjs",
    // A user's bundler would replace `__dirname` with the path on its own machine.
    define: { "import.meta.dirname": "module.path", ...NO_IMPORT_META },
    plugins: [lazyNodeModule],
  });

/**
 * Writes `<name>.wasm.cjs`, which `js/backend/wasm/load.js` loads: a module's glue, with the driver.
 * @param {string} name
 * @param {string} outDir
 */
export const bundleDriver = (name, outDir) =>
  bundleCommonJs(
    `import { bind } from "./backend/wasm/driver.js";
    import { TABLE_HASH } from "./generated/constants.js";
    import { attach, Call, initSync, Values, version } from "./generated/wasm/${name}.js";
    const glue = { attach, Call, initSync, Values, version };
    module.exports = { version: VERSION + "+" + TABLE_HASH, bind: (binary, path) => bind(glue, binary, path) };`,
    join(outDir, `${name}.wasm.cjs`),
  );

/**
 * Writes the form that users' bundlers get, with each WASM module as text. Every source file stays a file,
 * so that a bundler can leave out the ones that a hook does not use, and their WASM with them.
 * @param {string[]} wasmModules
 * @param {string} dist
 */
export async function writeInline(wasmModules, dist) {
  const outdir = join(dist, "inline");
  /** @type {Plugin} */
  const keepImports = {
    name: "keep-imports",
    setup(bundler) {
      bundler.onResolve({ filter: /^wasm:/ }, ({ path, importer }) => {
        const top = relative(dirname(importer), JS).replaceAll(sep, "/") || ".";
        return { path: `${top}/${path.slice("wasm:".length)}.wasm.js`, external: true };
      });
      bundler.onResolve({ filter: /^\./ }, ({ path }) => ({ path, external: true, sideEffects: false }));
    },
  };
  /** @type {BuildOptions} */
  const options = {
    format: "esm",
    // A bundle has no folder of ours, and webpack would put the path of its author's machine here.
    define: { "import.meta.dirname": '""', ...NO_IMPORT_META },
    plugins: [keepImports],
  };
  // The tests build a conformance module, whose glue lies beside the others'.
  const entryPoints = readdirSync(JS, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".js") && !/\b(cli|front|conformance)\b/.test(name))
    .map((name) => join(JS, name));
  await build(null, { ...options, entryPoints, outdir });

  for (const name of wasmModules) {
    const contents = `import base64 from "base64:${name}";
      import { wasmInline } from "./backend/wasm/inline.js";
      import { attach, Call, initSync, Values, version } from "./generated/wasm/${name}.js";
      export default wasmInline("${name}.wasm", { attach, Call, initSync, Values, version }, base64);`;
    await build(null, {
      ...options,
      stdin: { contents, resolveDir: JS },
      outfile: join(outdir, `${name}.wasm.js`),
    });
  }
}
