// A scratch folder in which the package is installed, and both backends loaded into this one process.

import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ROOT } from "../scripts/lib/run.js";

export const BACKENDS = ["native", "wasm"];

export const scratch = fs.mkdtempSync(join(tmpdir(), "codex-pair-bench-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));
fs.mkdirSync(join(scratch, "node_modules"));
fs.symlinkSync(ROOT, join(scratch, "node_modules", "codex-pair-state"), "junction");
for (const peer of ["proper-lockfile", "write-file-atomic"]) {
  fs.symlinkSync(join(ROOT, "node_modules", peer), join(scratch, "node_modules", peer), "junction");
}

export const freshDir = () => fs.mkdtempSync(join(scratch, "run"));

/**
 * @param {string} path
 * @param {string} content
 */
export function write(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  return path;
}

/**
 * A copy of an entry point for each backend. A copy keeps the backend that its first call chose.
 * @param {string} entry
 * @param {(api: any) => unknown} firstCall
 * @returns {Promise<any[]>}
 */
export async function onEachBackend(entry, firstCall) {
  const copies = [];
  for (const backend of BACKENDS) {
    process.env.CODEX_PAIR_BACKEND = backend;
    copies.push(await import(new URL(`../dist/${entry}.mjs?${backend}`, import.meta.url).href));
    await firstCall(copies.at(-1));
  }
  return copies;
}
