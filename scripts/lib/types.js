// tsc declares every source file, and most of them are nobody else's business.

import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ENTRY_POINTS, writeJson } from "./manifest.js";

/**
 * The declarations that `entries` lead to, with themselves.
 * @param {string[]} entries
 */
export async function declarationsOf(entries) {
  const { default: ts } = await import("typescript");
  const needed = new Set(entries);
  for (const file of needed) {
    for (const { fileName } of ts.preProcessFile(readFileSync(file, "utf8")).importedFiles) {
      if (fileName.startsWith(".")) needed.add(join(dirname(file), fileName.replace(/\.js$/, ".d.ts")));
    }
  }
  return needed;
}

/**
 * Removes the declarations below `dir` that no entry point leads to, and marks the rest as CommonJS,
 * which both module systems can import.
 * @param {string} dir
 */
export async function finishTypes(dir) {
  keepOnly(await declarationsOf(ENTRY_POINTS.map((name) => join(dir, `${name}.d.ts`))), dir);
  writeJson(join(dir, "package.json"), { type: "commonjs" });
}

/**
 * @param {Set<string>} needed
 * @param {string} dir
 */
function keepOnly(needed, dir) {
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) keepOnly(needed, path);
    else if (!needed.has(path)) rmSync(path);
  }
  if (readdirSync(dir).length === 0) rmdirSync(dir);
}
