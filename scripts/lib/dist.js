// Lays out the JavaScript in `dist/`, around the WASM modules and types that are there.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { bundleCommonJs, bundleDriver, bundleSource, writeInline } from "./bundle.js";
import { writeFront } from "./front.js";
import { ENTRY_POINTS, PLATFORMS, writeJson } from "./manifest.js";
import { ROOT } from "./run.js";
import { declarationsOf } from "./types.js";

/** @param {string} dist */
export async function writeDist(dist) {
  for (const name of readdirSync(dist))
    if (name !== "types" && !name.endsWith(".wasm")) rmSync(join(dist, name), { recursive: true });

  /** @param {string[]} names */
  const filesOfWasm = (names) => names.flatMap((name) => [`${name}.wasm`, `${name}.wasm.cjs`]);
  /** @type {Record<string, string[]>} */
  const entries = {};
  const libraryWasm = new Set();
  for (const name of ENTRY_POINTS) {
    const [esm, cjs] = [join(dist, `${name}.mjs`), join(dist, `${name}.cjs`)];
    const { exports, wasm } = await bundleSource(`export * from "./${name}.js";`, esm, { format: "esm" });
    await bundleCommonJs(`import { ${exports} } from "./${name}.js"; module.exports = { ${exports} };`, cjs);
    if (name === "state") await writeFront(cjs, esm);
    for (const module of wasm) libraryWasm.add(module);

    // TypeScript looks beside a file, in a package and in a vendored copy alike.
    const stubs = [`${name}.d.mts`, `${name}.d.cts`];
    for (const stub of stubs) writeFileSync(join(dist, stub), `export * from "./types/${name}.js";\n`);
    const types = [...(await declarationsOf([join(dist, "types", `${name}.d.ts`)]))].map((path) =>
      relative(dist, path).replaceAll(sep, "/"),
    );
    entries[name] = [`${name}.mjs`, `${name}.cjs`, ...filesOfWasm(wasm)];
    entries[name].push(...stubs, ...types, "types/package.json");
  }
  // It is the largest script of a vendored copy, and prints no stack trace.
  const command = await bundleSource(
    readFileSync(join(ROOT, "js", "cli.js"), "utf8"),
    join(dist, "cli.mjs"),
    { format: "esm", minifyIdentifiers: true },
  );
  // Only `telemetry` needs the helpers' module, so a copy gets that with `hooks` and not with `cli`.
  entries.cli = ["cli.mjs", "contents.json", ...filesOfWasm(command.wasm.filter((name) => name !== "hooks"))];

  for (const name of new Set([...libraryWasm, ...command.wasm])) await bundleDriver(name, dist);
  await writeInline([...libraryWasm], dist);
  // What `vendor` has to copy for each entry point.
  writeJson(join(dist, "contents.json"), { entries, platforms: PLATFORMS });
}
