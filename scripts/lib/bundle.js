// Bundles each entry point into one file: every further ES module would cost a hook 0.6 ms.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./run.js";
import { GLUE_DIR } from "./rust.js";

/**
 * @param {string[]} entryPoints
 * @param {string} outdir
 */
export async function bundle(entryPoints, outdir) {
  const { build } = await import("esbuild");
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  await build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    // Less to parse on every start. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    define: { VERSION: JSON.stringify(version) },
    logLevel: "warning",
    plugins: [
      {
        name: "wasm-glue",
        setup: (bundler) =>
          bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => ({
            path: join(GLUE_DIR, `${path.slice("wasm:".length)}.js`),
          })),
      },
    ],
  });
}
