// Finds and loads the addon.

import { builtin, bundleDir, fs, nodePath } from "./builtins.js";
import { checkVersion } from "./envelope.js";
import { bind } from "./native.js";
import { ADDON_FILE, platformNames } from "./platform.js";
import { messageOf } from "./report.js";

/** @import { Binding } from "./envelope.js" */
/** @import { Addon } from "./native.js" */

/**
 * Throws an error that says why there is no usable addon.
 * @returns {Binding}
 */
export function loadNative() {
  const platforms = platformNames();
  const problems = [];
  for (const path of candidates(platforms)) {
    try {
      if (fs.existsSync(path)) return bind(dlopen(path), path);
    } catch (error) {
      problems.push(`${path} cannot be loaded: ${messageOf(error)}`);
    }
  }
  throw new Error(problems[0] ?? `the package codex-pair-state-${platforms[0]} is not installed`);
}

/**
 * A build of the source first, then the platform package. Node's resolver is slow, so it comes last.
 * @param {string[]} platforms
 */
function* candidates(platforms) {
  const root = nodePath.dirname(bundleDir());
  for (const platform of platforms) {
    yield nodePath.join(root, "npm", platform, ADDON_FILE);
    yield nodePath.join(root, "..", `codex-pair-state-${platform}`, ADDON_FILE);
  }
  const { resolve } = builtin("node:module").createRequire(import.meta.url);
  for (const platform of platforms) {
    try {
      yield resolve(`codex-pair-state-${platform}/${ADDON_FILE}`);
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
    fs.readSync(file, header, 0, 64, 0);
    if (header.getUint32(0) !== 0x7f454c46) throw new Error("it is not an ELF file");
    const end = header.getUint32(0x28, true) + header.getUint16(0x3a, true) * header.getUint16(0x3c, true);
    if (fs.readSync(file, header, 0, 1, Math.max(end, 64) - 1) === 0) throw new Error("it is truncated");
  } finally {
    fs.closeSync(file);
  }
}
