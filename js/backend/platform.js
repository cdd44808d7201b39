import { fs } from "../support/builtins.js";

export const ADDON_FILE = "codex-pair-state.node";

/** The file that marks a vendored copy, and lists what is in it. */
export const VENDOR_MANIFEST = "vendored.json";

/** @param {string} platform */
export const addonPackage = (platform) => `@codex-pair-state/${platform}`;

/**
 * What an addon is called in a vendored copy, which may hold several.
 * @param {string} platform
 */
export const vendoredAddon = (platform) => `${platform}.node`;

/** The platform packages whose addon may fit this machine, the likeliest first. */
export function platformNames() {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform === "win32") return [`${name}-msvc`];
  if (process.platform !== "linux") return [name];
  // A glibc system may have musl installed too, so this only decides the order.
  const musl = fs.existsSync(`/lib/ld-musl-${process.arch === "arm64" ? "aarch64" : "x86_64"}.so.1`);
  return musl ? [`${name}-musl`, `${name}-gnu`] : [`${name}-gnu`, `${name}-musl`];
}
