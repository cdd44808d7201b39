import { checkPath, checkString } from "../internal/arguments.js";
import { homeDir, nodePath } from "../internal/builtins.js";
import { quietly } from "../internal/report.js";
import { binding, calls } from "./core.js";

/** @type {string | undefined} */
let pluginRoot;
/** @type {string | null | undefined} */
let pluginVersion;

/**
 * Names the folder whose `package.json` tells the plugin's version. Without it, `CLAUDE_PLUGIN_ROOT` does.
 * @param {string | URL} dir
 */
export function setPluginRoot(dir) {
  pluginRoot = checkPath("dir", dir);
  pluginVersion = undefined;
}

/**
 * The plugin's version, or `null`. Never a guess, since a wrong version ends a pause.
 * @returns {string | null}
 */
export function readPluginVersion() {
  const variable = process.env.CLAUDE_PLUGIN_ROOT;
  const root = pluginRoot ?? (variable && quietly(() => checkPath("CLAUDE_PLUGIN_ROOT", variable)));
  if (!root) return null;
  if (pluginVersion === undefined) pluginVersion = calls.readPluginVersion(root);
  return pluginVersion ?? null;
}

/**
 * The nearest folder at or above `startDir` that has `.codex-pair/context.md`.
 * It looks at 20 folders at most, and not above the home folder.
 * @param {string} startDir
 * @returns {string | null}
 */
export function findMarkerDir(startDir) {
  const start = nodePath.resolve(checkString("startDir", startDir));
  const home = quietly(homeDir);
  return calls.findMarkerDir(start, home ? nodePath.resolve(home) : "");
}

/**
 * @typedef {object} BackendInfo
 * @property {"native" | "wasm"} backend
 * @property {string} version This package's version.
 * @property {string} path The addon or WASM file in use.
 * @property {string} [nativeError] Why the addon could not be used.
 */

/** @returns {BackendInfo} */
export function backendInfo() {
  const { backend, path, nativeError } = binding();
  return { backend, version: VERSION, path, ...(nativeError === undefined ? {} : { nativeError }) };
}
