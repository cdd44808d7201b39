// Skips a build step whose inputs have not changed.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ROOT } from "./run.js";

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesOf(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesOf(join(path, name)));
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap((path) => filesOf(resolve(ROOT, path))))
    hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

/**
 * Runs `step` unless `paths`, its inputs and its outputs, are as it last left them.
 * @param {string} name
 * @param {string[]} paths Files and folders.
 * @param {() => unknown} step
 */
export async function unlessFresh(name, paths, step) {
  const stamp = join(ROOT, "target", "stamps", name);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint(paths)) return;
  console.error(`Building ${name}`);
  await step();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, fingerprint(paths));
}
