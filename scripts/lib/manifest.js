// The `package.json` files: the main one, and one for each platform below `npm/`.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT } from "./run.js";

/** @param {string} folder */
export const readManifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/**
 * Writes JSON the way npm does.
 * @param {string} path
 * @param {unknown} value
 */
export const writeJson = (path, value) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);

/** The platforms that have a package. A build on any other machine makes a folder without one. */
export const PLATFORMS = readdirSync(join(ROOT, "npm"))
  .filter((name) => existsSync(join(ROOT, "npm", name, "package.json")))
  .sort();

/** The library's entry points, each named after its file in `js/`. The list is `exports` in `package.json`. */
export const ENTRY_POINTS = Object.values(readManifest(ROOT).exports).flatMap((target) =>
  target.require ? basename(target.require, ".cjs") : [],
);
