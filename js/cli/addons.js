// Gets a platform's prebuilt addon, for a vendored copy.

import { addonPaths } from "../backend/addon.js";
import { ADDON_FILE, addonPackage, vendoredAddon } from "../backend/platform.js";
import { TABLE_HASH } from "../generated/constants.js";
import { builtin, fs, nodePath } from "../support/builtins.js";
import { npmCommand } from "./npm.js";

const TAR_BLOCK = 512;

/**
 * The addon of this very build: the installed one, the one that the copy in `target` has, or else the registry's.
 * @param {string} platform
 * @param {string} target
 */
export function readAddon(platform, target) {
  // The loader would silently ignore an addon of another build.
  const fits = (/** @type {Buffer} */ addon) => addon.includes(`${VERSION}+${TABLE_HASH}`);
  for (const path of [...addonPaths([platform]), nodePath.join(target, vendoredAddon(platform))]) {
    const addon = fs.existsSync(path) && fs.readFileSync(path);
    if (addon && fits(addon)) return addon;
  }
  const spec = `${addonPackage(platform)}@${VERSION}`;
  const addon = extract(download(spec), `package/${ADDON_FILE}`);
  if (addon && fits(addon)) return addon;
  throw new Error(`${spec} on the registry holds no addon for this build of codex-pair-state`);
}

/**
 * A package's tarball. npm runs in the current folder, so that the user's `.npmrc` applies.
 * @param {string} spec
 */
function download(spec) {
  const folder = fs.mkdtempSync(nodePath.join(builtin("node:os").tmpdir(), "codex-pair-state-addon-"));
  try {
    const [npm, args] = npmCommand(["pack", spec, "--loglevel=error", "--pack-destination", folder]);
    const { status, stderr, error } = builtin("node:child_process").spawnSync(npm, args, {
      encoding: "utf8",
    });
    if (status === 0) return fs.readFileSync(nodePath.join(folder, fs.readdirSync(folder)[0]));
    const why = error?.message ?? stderr.trim().split(/\r?\n/, 2).join("; ");
    throw new Error(`${spec} is not installed, and npm pack could not get it: ${why}`);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * One file of a tarball. Each has a header block with its name, and its size in octal.
 * @param {Buffer} tarball
 * @param {string} name
 */
function extract(tarball, name) {
  const tar = builtin("node:zlib").gunzipSync(tarball);
  for (let at = 0; at < tar.length; ) {
    const size = Number.parseInt(tar.toString("latin1", at + 124, at + 136), 8);
    if (!(size >= 0)) break;
    const start = at + TAR_BLOCK;
    if (tar.toString("latin1", at, at + name.length + 1) === `${name}\0`)
      return tar.subarray(start, start + size);
    at = start + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;
  }
  return undefined;
}
