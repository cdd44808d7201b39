import { fs } from "./builtins.js";

/**
 * Whether nothing at all is at `path`. A reader that finds nothing need not load a backend.
 * @param {string} path
 */
export function isMissing(path) {
  try {
    const look = () => fs.lstatSync(path, { throwIfNoEntry: false }) === undefined;
    // On Windows a name can be missing for an instant while its file is replaced.
    return look() && (process.platform !== "win32" || look());
  } catch {
    // The core retries it, or names the cause.
    return false;
  }
}
