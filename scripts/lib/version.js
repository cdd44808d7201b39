// The version stands in every manifest and both lockfiles, and the loader refuses an addon of another.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLATFORMS, readManifest, writeJson } from "./manifest.js";

const NUMBER = "(?:0|[1-9]\\d*)";
const LABEL = `(?:${NUMBER}|\\d*[A-Za-z-][\\dA-Za-z-]*)`;
const VERSION = new RegExp(`^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-${LABEL}(?:\\.${LABEL})*)?$`);

/**
 * Whether npm and Cargo both take `text` as it is.
 * @param {string} text
 */
export const isVersion = (text) => VERSION.test(text);

/**
 * @param {string} root
 * @param {string} version
 */
export function setVersion(root, version) {
  for (const folder of [root, ...PLATFORMS.map((platform) => join(root, "npm", platform))])
    writeJson(join(folder, "package.json"), { ...readManifest(folder), version });

  const lock = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  lock.version = lock.packages[""].version = version;
  writeJson(join(root, "package-lock.json"), lock);

  const places = {
    "Cargo.toml": /(?<=^version = ")[^"]+/m,
    "Cargo.lock": /(?<=^name = "codex-pair-[\w-]+"\r?\nversion = ")[^"]+/gm,
  };
  for (const [file, place] of Object.entries(places))
    writeFileSync(join(root, file), readFileSync(join(root, file), "utf8").replace(place, version));
}
