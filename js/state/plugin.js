import { checkString } from "../support/arguments.js";
import { bundleDir, homeDir, nodePath } from "../support/builtins.js";
import { absolute, checkPath } from "../support/paths.js";
import { quietly } from "../support/report.js";
import { threadState } from "../support/thread.js";
import { binding, calls } from "./core.js";

/** @type {string | undefined} */
let pluginRoot;
/** @type {{ root: string, version: string | null } | undefined} */
let lastRead;

/**
 * Names the folder whose `package.json` or `.claude-plugin/plugin.json` has the plugin's version.
 * Without it, `CLAUDE_PLUGIN_ROOT` does.
 * @param {string | URL} dir
 */
export function setPluginRoot(dir) {
  pluginRoot = checkPath("dir", dir);
  // `import` and `require` each have an instance of this module.
  threadState().pluginRoots.set(bundleDir(), pluginRoot);
  lastRead = undefined;
}

/**
 * The plugin's version, or `null`. Never a guess, since a wrong version ends a pause.
 * @returns {string | null}
 */
export function readPluginVersion() {
  const variable = process.env.CLAUDE_PLUGIN_ROOT;
  const named = pluginRoot ?? threadState().pluginRoots.get(bundleDir());
  const root = named ?? (variable && quietly(() => checkPath("CLAUDE_PLUGIN_ROOT", variable)));
  if (!root) return null;
  if (lastRead?.root !== root) lastRead = { root, version: calls.readPluginVersion(root) };
  return lastRead.version ?? null;
}

/**
 * The nearest folder at or above `startDir` that has `.codex-pair/context.md`.
 * It looks at 20 folders at most, and not above the home folder.
 * @param {string} startDir
 * @returns {string | null}
 */
export function findMarkerDir(startDir) {
  const start = absolute(checkString("startDir", startDir));
  const home = quietly(homeDir);
  return calls.findMarkerDir(start, home ? nodePath.resolve(home) : "");
}

/**
 * @typedef {object} BackendInfo
 * @property {"native" | "wasm"} backend
 * @property {string} version This package's version.
 * @property {string} path The addon or WASM file in use. In a bundle, `inline:` and its name.
 * @property {string} [nativeError] Why the addon could not be used.
 */

/** @returns {BackendInfo} */
export function backendInfo() {
  const { backend, path, nativeError } = binding();
  return { backend, version: VERSION, path, ...(nativeError === undefined ? {} : { nativeError }) };
}
