// tsc declares every source file, and most of them are nobody else's business.

import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

/**
 * Removes the declarations below `dir` that no entry point leads to. Theirs are the ones at its top.
 * @param {string} dir
 */
export async function pruneTypes(dir) {
  const { default: ts } = await import("typescript");
  const entries = readdirSync(dir).filter((name) => name.endsWith(".d.ts"));
  const needed = new Set(entries.map((name) => join(dir, name)));
  for (const file of needed) {
    for (const { fileName } of ts.preProcessFile(readFileSync(file, "utf8")).importedFiles) {
      if (fileName.startsWith(".")) needed.add(join(dirname(file), fileName.replace(/\.js$/, ".d.ts")));
    }
  }
  keepOnly(needed, dir);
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
