// A scratch folder in which the package is installed, and both backends loaded into this one process.

import { fork } from "node:child_process";
import { once } from "node:events";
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

/**
 * Runs a job of `worker.js` in `count` processes at once. Their start and their exit are not on the clock.
 * @param {number} count
 * @param {string} job
 * @param {string} path
 * @param {string} backend
 */
export async function together(count, job, path, backend) {
  const env = { ...process.env, CODEX_PAIR_BACKEND: backend };
  const workers = Array.from({ length: count }, () =>
    fork(new URL("worker.js", import.meta.url), [job, path], { env }),
  );
  const replies = () => Promise.all(workers.map((worker) => once(worker, "message")));
  await replies();
  const began = performance.now();
  for (const worker of workers) worker.send("go");
  const turns = (await replies()).reduce((sum, [own]) => sum + own, 0);
  const ms = performance.now() - began;
  for (const worker of workers) worker.disconnect();
  await Promise.all(workers.map((worker) => once(worker, "exit")));
  return { ms, turns };
}
