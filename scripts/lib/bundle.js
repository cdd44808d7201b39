// Builds the JavaScript of `dist/`. "The cold start" in docs/architecture.md tells what each file is for.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { DRIVER_FILE } from "../../js/backend/platform.js";
import { compileEagerly } from "./eager.js";
import { readManifest } from "./manifest.js";
import { ROOT } from "./run.js";

/** @import { BuildOptions, Plugin } from "esbuild" */

const JS = join(ROOT, "js");
const TARGET = "node20.0";

/**
 * Becomes `require` once esbuild is done, which would rewrite that. It is for the bundlers that do not pick
 * the `module` condition, such as Bun's: they follow the call, and Node makes it only if a file is missing.
 */
const REQUIRE = "REQUIRE_IN_BUNDLE";

/**
 * @param {string | null} builtFile
 * @param {BuildOptions} options
 */
async function build(builtFile, { define, ...options }) {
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
    ...options,
  });
}

/** @type {Plugin} */
const wasmFiles = {
  name: "wasm-files",
  setup(bundler) {
    bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => ({
      path: path.slice("wasm:".length),
      namespace: "wasm",
      sideEffects: false,
    }));
    bundler.onLoad({ filter: /./, namespace: "wasm" }, ({ path }) => ({
      contents: `import { wasmFile } from "./backend/wasm/load.js";
        export default wasmFile("${path}.wasm", () => {
          try { return ${REQUIRE}("./inline/${path}.wasm.js").default; } catch {}
        });`,
      resolveDir: JS,
    }));
  },
};

/**
 * Only an old Node needs `node:module`, and CommonJS can wait until it does.
 * @type {Plugin}
 */
const lazyModule = {
  name: "lazy-module",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:module$/, namespace: "file" }, ({ path }) => ({
      path,
      namespace: "lazy",
    }));
    bundler.onLoad({ filter: /./, namespace: "lazy" }, () => ({
      contents: 'export default { createRequire: (path) => require("node:module").createRequire(path) };',
    }));
  },
};

/**
 * Writes one file, since every further module would cost a hook 0.6 ms.
 * @param {string} outfile
 * @param {BuildOptions} options
 */
async function buildFile(outfile, { plugins = [], ...options }) {
  const { metafile } = await build(basename(outfile), {
    // Less to parse on every start. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    outfile,
    metafile: true,
    plugins: [wasmFiles, ...plugins],
    ...options,
  });
  let code = readFileSync(outfile, "utf8").replaceAll(REQUIRE, "require");
  // Taken as a script, it keeps its top-level names, and only its local ones get shorter.
  if (options.format === "cjs") {
    const { transform } = await import("esbuild");
    ({ code } = await transform(await compileEagerly(code), {
      minify: true,
      lineLimit: 200,
      target: TARGET,
    }));
  }
  writeFileSync(outfile, code);
  const [{ inputs, exports }] = Object.values(metafile?.outputs ?? {});
  return { exports, wasm: Object.keys(inputs).flatMap((input) => /^wasm:(.*)/.exec(input)?.[1] ?? []) };
}

/**
 * Bundles an entry point as an ES module, and gives its exports and the WASM modules that it may load.
 * @param {string} entry
 * @param {string} outfile
 * @param {BuildOptions} [options]
 */
export const bundle = (entry, outfile, options) =>
  buildFile(outfile, { format: "esm", entryPoints: [entry], ...options });

/**
 * @param {string} contents It assigns to `module.exports`: esbuild would turn each `export` into two getters.
 * @param {string} outfile
 */
export const bundleCommonJs = (contents, outfile) =>
  buildFile(outfile, {
    format: "cjs",
    stdin: { contents: `"use strict"; ${contents}`, resolveDir: JS },
    // A user's bundler would replace `__dirname` with the path on its own machine.
    define: { "import.meta.dirname": "module.path", "import.meta.url": "undefined" },
    // Inside a module's wrapper V8 parses an arrow function in full, and only skims any other.
    supported: { arrow: false },
    plugins: [lazyModule],
  });

/**
 * Writes the driver that `js/backend/wasm/load.js` loads.
 * @param {string} outDir
 */
export const bundleDriver = (outDir) =>
  bundleCommonJs(
    `import { TABLE_HASH } from "./generated/constants.js";
    import { bind } from "./backend/wasm/driver.js";
    module.exports = { version: VERSION + "+" + TABLE_HASH, bind };`,
    join(outDir, DRIVER_FILE),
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
  // A bundle has no folder of ours, and webpack would put the path of its author's machine here.
  const define = { "import.meta.dirname": '""', "import.meta.url": "undefined" };
  const entryPoints = readdirSync(JS, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".js") && !/^cli\b|front\.js$/.test(name))
    .map((name) => join(JS, name));
  await build(null, { format: "esm", define, entryPoints, outdir, plugins: [keepImports] });

  for (const name of wasmModules) {
    const contents = `import { wasmInline } from "./backend/wasm/inline.js";
      export default wasmInline("${name}.wasm", "${readFileSync(join(dist, `${name}.wasm`), "base64")}");`;
    const { outputFiles = [] } = await build(null, {
      format: "esm",
      minifyWhitespace: true,
      stdin: { contents, resolveDir: JS },
      plugins: [keepImports],
      write: false,
    });
    writeFileSync(join(outdir, `${name}.wasm.js`), outputFiles[0].contents);
  }
}
