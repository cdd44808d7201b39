// Checks the paths that callers give, and makes them absolute.

import { wrongArgument } from "./arguments.js";
import { builtin, fs, nodePath } from "./builtins.js";
import { quietly } from "./report.js";

/**
 * A path or file URL, made absolute now so that a later `chdir` cannot move it.
 * @param {string} name
 * @param {unknown} value
 * @param {unknown} [failOpen] A current folder that is gone is no error here, so that the call fails as it would on disk.
 */
export function checkPath(name, value, failOpen) {
  const cwd = failOpen ? currentOrNoDir : currentDir;
  const isUrl = value instanceof URL || (typeof value === "string" && value.startsWith("file://"));
  const path = isUrl ? builtin("node:url").fileURLToPath(value) : value;
  if (typeof path !== "string" || path === "" || path.includes("\0")) {
    throw wrongArgument(name, "a path or a file URL", value);
  }
  // Node would put U+FFFD in its place, and so name another file.
  if (/\p{Surrogate}/u.test(path)) throw wrongArgument(name, "a path without a lone surrogate", value);
  if (process.platform === "win32" || !path.includes("..")) return absolute(path, cwd);
  // After a linked folder, `..` leads where only the system knows.
  return path
    .split("/")
    .reduce(
      (folder, name) => nodePath.join(name === ".." ? realPath(folder) : folder, name),
      path.startsWith("/") ? "/" : cwd(),
    );
}

/** @type {(path: string, cwd?: () => string) => string} */
export const absolute = (path, cwd = currentOrNoDir) =>
  nodePath.isAbsolute(path) || process.platform === "win32"
    ? nodePath.resolve(path)
    : nodePath.resolve(cwd(), path);

/** A current folder that was deleted stands for one that holds nothing, and in which nothing can be made. */
export const currentOrNoDir = () => quietly(currentDir) ?? "/dev/null/no-current-folder";

/** Node mangles the name of a current folder that is not UTF-8 into that of another. */
function currentDir() {
  const cwd = process.cwd();
  if (!cwd.includes("\ufffd") || Buffer.from(cwd).equals(fs.realpathSync.native(".", "buffer"))) return cwd;
  throw Object.assign(new Error(`EILSEQ: the current folder's name is not UTF-8: '${cwd}'`), {
    code: "EILSEQ",
  });
}

/**
 * Where `path` leads, or `path` itself if nothing is there.
 * @param {string} path
 */
function realPath(path) {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}

/**
 * Like `checkPath`, for a file that is to be written.
 * @param {unknown} path
 * @param {unknown} [failOpen]
 */
export function checkFilePath(path, failOpen) {
  const resolved = checkPath("path", path, failOpen);
  if (["/", nodePath.sep].includes(String(path).slice(-1)))
    throw wrongArgument("path", "a file's path", path);
  return resolved;
}
