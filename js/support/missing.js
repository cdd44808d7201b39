import { fs } from "./builtins.js";

/**
 * Whether nothing at all is at `path`. A reader that finds nothing need not load a backend.
 * @param {string} path
 */
export function isMissing(path) {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    // The core retries it, or names the cause.
    return false;
  }
}
