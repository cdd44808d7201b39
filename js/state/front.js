// The front: the small module that a plugin imports, and that `adopt` copies into it.
//
// A hook's usual edit only joins paths and asks whether there is a pause file, so that is done here. Every other
// function loads the rest of the root entry, the body, at its first call. The build adds a line for each of those.

import { lazy, unavailable } from "../backend/loading.js";
import { builtin, bundleDir, fs, isBundled, nodePath } from "../support/builtins.js";
import { evaluate } from "../support/evaluate.js";
import { messageOf } from "../support/report.js";
import { pausePath } from "./places.js";

const body = lazy(() => {
  try {
    return isBundled() ? SETTINGS.requireBody() : evaluateBody(bundleDir());
  } catch (cause) {
    throw unavailable(`its body cannot be loaded: ${messageOf(cause).split("\n")[0]}`, cause);
  }
});

/** @param {string} here */
function evaluateBody(here) {
  const exports = evaluate(fs.realpathSync.native(findBody(here)));
  if (SETTINGS.pluginRoot !== null) exports.setPluginRoot(nodePath.join(here, SETTINGS.pluginRoot));
  return exports;
}

/**
 * Node's resolver is slow, so it is asked only if the package is not in the usual place.
 * @param {string} here
 */
function findBody(here) {
  if (SETTINGS.body.startsWith(".")) return nodePath.join(here, SETTINGS.body);
  for (let dir = here; dir !== nodePath.dirname(dir); dir = nodePath.dirname(dir)) {
    const path = `${dir}/node_modules/${SETTINGS.body}/dist/state.cjs`;
    if (fs.existsSync(path)) return path;
  }
  return builtin("node:module").createRequire(nodePath.join(here, "/")).resolve(SETTINGS.body);
}

/** @type {(name: string, args: unknown[]) => any} */
export const call = (name, args) => body.get()[name](...args);

/** @type {(name: string, args: unknown[]) => Promise<any>} */
export const callAsync = (name, args) => body.whenLoaded((exports) => exports[name](...args));

/**
 * Any answer but "there is no such file" is left to the body.
 * @param {string} dir
 */
function hasNoPauseFile(dir) {
  try {
    const look = () => !fs.statSync(pausePath(dir), { throwIfNoEntry: false });
    // On Windows a name can be missing for an instant while its file is replaced.
    return look() && (process.platform !== "win32" || look());
  } catch {
    return false;
  }
}

/** @param {string} dir */
export const isPaused = (dir) => !hasNoPauseFile(dir) && call("isPaused", [dir]);
/** @param {string} dir */
export const readPauseInfo = (dir) => (hasNoPauseFile(dir) ? null : call("readPauseInfo", [dir]));
