// Finds and loads the addon.

import { builtin, bundleDir, fs, nodePath } from "../support/builtins.js";
import { messageOf } from "../support/report.js";
import { checkVersion } from "./envelope.js";
import { bind } from "./native.js";
import { ADDON_FILE, addonPackage, platformNames, VENDOR_MANIFEST, vendoredAddon } from "./platform.js";

/** @import { Binding } from "./envelope.js" */
/** @import { Addon } from "./native.js" */

/**
 * Throws an error that says why there is no usable addon.
 * @returns {Binding}
 */
export function loadNative() {
  const platforms = platformNames();
  /** @type {Error | undefined} */
  let problem;
  for (const path of addonPaths(platforms)) {
    try {
      if (fs.existsSync(path)) return bind(dlopen(path), path);
    } catch (cause) {
      problem ??= new Error(`${path} cannot be loaded: ${messageOf(cause)}`, { cause });
    }
  }
  if (problem) throw problem;
  if (isCopy()) throw new Error(`this copy was written without --addons ${platforms[0]}`);
  throw new Error(`the package ${addonPackage(platforms[0])} is not installed`);
}

const isCopy = () => fs.existsSync(nodePath.join(bundleDir(), VENDOR_MANIFEST));

/**
 * Where an addon may be: in a vendored copy, a build of the source or the platform package.
 * Node's resolver is slow, so it comes last.
 * @param {string[]} platforms
 */
export function* addonPaths(platforms) {
  const dir = bundleDir();
  for (const platform of platforms) {
    yield nodePath.join(dir, vendoredAddon(platform));
    yield nodePath.join(dir, "../npm", platform, ADDON_FILE);
    yield nodePath.join(dir, "../..", addonPackage(platform), ADDON_FILE);
  }
  // A copy has all that it was meant to have, and its hooks should not pay for a search.
  if (isCopy()) return;
  const { resolve } = builtin("node:module").createRequire(nodePath.join(dir, "/"));
  for (const platform of platforms) {
    try {
      yield resolve(`${addonPackage(platform)}/${ADDON_FILE}`);
    } catch {
      // Not installed.
    }
  }
}

/** @param {string} path */
function dlopen(path) {
  if (process.platform === "linux") refuseTruncated(path);
  const module = { exports: /** @type {Addon} */ ({}) };
  process.dlopen(module, nodePath.toNamespacedPath(path));
  checkVersion(module.exports.version?.());
  return module.exports;
}

/**
 * Linux maps a truncated library without complaint, and then kills the process with SIGBUS.
 * An ELF file ends with its section table, whose place is in the header.
 * @param {string} path
 */
function refuseTruncated(path) {
  const file = fs.openSync(path, "r");
  try {
    const header = new DataView(new ArrayBuffer(64));
    fs.readSync(file, header, { position: 0 });
    if (header.getUint32(0) !== 0x7f454c46) throw new Error("it is not an ELF file");
    const end = header.getUint32(0x28, true) + header.getUint16(0x3a, true) * header.getUint16(0x3c, true);
    if (fs.readSync(file, header, { position: Math.max(end, 64) - 1 }) === 0)
      throw new Error("it is truncated");
  } finally {
    fs.closeSync(file);
  }
}
