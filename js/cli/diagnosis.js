// What a diagnosis needs that only JavaScript can know.

import { addonPaths } from "../backend/addon.js";
import { toJson } from "../backend/envelope.js";
import { platformNames, VENDOR_MANIFEST, vendoredAddon } from "../backend/platform.js";
import { backendInfo, readPluginVersion } from "../state.js";
import { bundleDir, fs, nodePath } from "../support/builtins.js";
import { quietly } from "../support/report.js";
import { failuresPauseTtl, maxLogBytes, quotaPauseTtl } from "../support/variables.js";
import { calls } from "./core.js";
import { causeOf } from "./text.js";
import { readManifest } from "./vendor.js";

/**
 * Loads a backend even where `CODEX_PAIR_BACKEND` names one that cannot load, so that we can report it.
 * @returns {string | undefined} Why the variable had to be ignored.
 */
export function loadAnyBackend() {
  try {
    backendInfo();
    return undefined;
  } catch (error) {
    delete process.env.CODEX_PAIR_BACKEND;
    backendInfo();
    return causeOf(error);
  }
}

/**
 * @param {string} project
 * @param {string} [backendError] What `loadAnyBackend` returned.
 */
export function environment(project, backendError) {
  const variables = [maxLogBytes, quotaPauseTtl, failuresPauseTtl];
  const refusals = calls.writtenPaths(project).map((path) => [path, refusalToWrite(path)]);
  return {
    badVariables: toJson(variables.filter(({ raw, valid }) => raw !== undefined && !valid)),
    disabled: process.env.CODEX_PAIR_DISABLED,
    backendError,
    nativeError: addonProblem(),
    refusals: toJson(Object.fromEntries(refusals)),
    pauseLimits: pauseLimits(),
  };
}

/** Whether a release has an addon for this machine, or someone has built one here. */
export function platformHasAddon() {
  /** @type {{ platforms: string[] }} */
  const { platforms } = JSON.parse(fs.readFileSync(nodePath.join(bundleDir(), "contents.json"), "utf8"));
  const names = platformNames();
  return names.some((name) => platforms.includes(name)) || [...addonPaths(names)].some(fs.existsSync);
}

/** Why the addon is not in use, unless this platform or this vendored copy was never meant to have one. */
export function addonProblem() {
  const { nativeError } = backendInfo();
  const inCopy = (/** @type {string} */ name) => nodePath.join(bundleDir(), name);
  if (!nativeError || !platformHasAddon()) return undefined;
  if (!fs.existsSync(inCopy(VENDOR_MANIFEST))) return nativeError;
  const addons = platformNames().map(vendoredAddon);
  if (addons.map(inCopy).some(fs.existsSync)) return nativeError;
  const listed = quietly(() => readManifest(inCopy(VENDOR_MANIFEST)))?.files;
  const lost = addons.find((name) => listed?.includes(name));
  return lost && `${inCopy(lost)} is missing, perhaps because a .gitignore hides *.node`;
}

/** What ends an automatic pause. */
export const pauseLimits = () => ({
  quotaTtl: quotaPauseTtl.value,
  failuresTtl: failuresPauseTtl.value,
  pluginVersion: readPluginVersion() ?? undefined,
});

/**
 * Asks the system, because a trial write would be a change.
 * @param {string} path
 */
function refusalToWrite(path) {
  const { W_OK, X_OK } = fs.constants;
  try {
    fs.accessSync(path, fs.statSync(path).isDirectory() ? W_OK | X_OK : W_OK);
    return undefined;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code;
  }
}
