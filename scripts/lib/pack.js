// Makes the tarballs that get published. Each is packed from a copy, because `optionalDependencies` that are
// not on the registry yet would break `npm ci` in the checkout.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addonPackage } from "../../js/backend/platform.js";
import { npmCommand } from "../../js/cli/npm.js";
import { PLATFORMS, readManifest, writeJson } from "./manifest.js";
import { ROOT } from "./run.js";

/**
 * The JavaScript, types and WASM, with an optional dependency on each platform's addon.
 * @param {string} outDir
 */
export function packMain(outDir) {
  const { scripts: _scripts, devDependencies: _devDependencies, ...manifest } = readManifest(ROOT);
  const addons = PLATFORMS.map((platform) => [addonPackage(platform), manifest.version]);
  return pack(ROOT, { ...manifest, optionalDependencies: Object.fromEntries(addons) }, outDir);
}

/**
 * @param {string} platform Its addon must be built.
 * @param {string} outDir
 */
export function packPlatform(platform, outDir) {
  const folder = join(ROOT, "npm", platform);
  return pack(folder, readManifest(folder), outDir);
}

/**
 * @param {string} folder
 * @param {{ name: string, version: string, files: string[] }} manifest
 * @param {string} outDir
 * @returns {string} The tarball's path.
 */
function pack(folder, manifest, outDir) {
  const copy = mkdtempSync(join(tmpdir(), "codex-pair-state-pack-"));
  try {
    for (const name of manifest.files) cpSync(join(folder, name), join(copy, name), { recursive: true });
    cpSync(join(ROOT, "LICENSE"), join(copy, "LICENSE"));
    if (existsSync(join(folder, "README.md"))) cpSync(join(folder, "README.md"), join(copy, "README.md"));
    writeJson(join(copy, "package.json"), { ...manifest, ...repository() });
    mkdirSync(outDir, { recursive: true });
    execFileSync(...npmCommand(["pack", "--loglevel=error", "--pack-destination", outDir]), { cwd: copy });
    return join(outDir, tarballName(manifest));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/**
 * What `npm pack` calls a package's tarball.
 * @param {{ name: string, version: string }} manifest
 */
export const tarballName = ({ name, version }) => `${name.replace("@", "").replace("/", "-")}-${version}.tgz`;

/** The registry accepts provenance only from the repository that the package names. */
function repository() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return server && name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};
}
