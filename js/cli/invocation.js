// How to start this command again from the user's shell. It is seldom on the PATH.

import { fs, nodePath } from "../support/builtins.js";

const NAME = "codex-pair-state";
const isWindows = process.platform === "win32";

/** The words that come before the subcommand. */
export function program() {
  const script = process.argv[1];
  if (isRunByNpx()) return `npx ${NAME}`;
  if (isOnPath(NAME, script)) return NAME;
  const node = isOnPath(isWindows ? "node.exe" : "node", process.execPath) ? "node" : process.argv0;
  return `${quoted(node)} ${pathArgument(script)}`;
}

/** Whether npx started this command itself, and not a parent of it, and a bare `npx` would find the same copy. */
function isRunByNpx() {
  const { npm_command, npm_lifecycle_script = "", npm_config_package, npm_config_prefix } = process.env;
  const isOurs = npm_command === "exec" && npm_lifecycle_script.replace(/["']/g, "").split(" ")[0] === NAME;
  const top = process.env.npm_config_local_prefix ?? "";
  return isOurs && !npm_config_package && npm_config_prefix !== top && isInside(top, process.cwd());
}

/**
 * Whether a shell finds `file` under `name`.
 * @param {string} name
 * @param {string} file
 */
function isOnPath(name, file) {
  const found = (process.env.PATH ?? "")
    .split(nodePath.delimiter)
    // A package manager adds these for the length of one script.
    .filter((folder) => !folder.endsWith(nodePath.join("node_modules", ".bin")))
    .map((folder) => nodePath.resolve(folder, name))
    .find(fs.existsSync);
  return found !== undefined && fs.existsSync(file) && fs.realpathSync(found) === fs.realpathSync(file);
}

/** @type {(folder: string, path: string) => boolean} */
const isInside = (folder, path) =>
  nodePath.join(path, nodePath.sep).startsWith(nodePath.join(folder, nodePath.sep));

/**
 * An absolute path as one argument: from the current folder, if it lies inside.
 * @param {string} path
 */
export function pathArgument(path) {
  const short = isInside(process.cwd(), path) ? nodePath.relative(".", path) || "." : path;
  return quoted(short.startsWith("-") ? `./${short}` : short);
}

/**
 * `word` as one argument, for a user who pastes it into a shell. On Windows that may be Git Bash,
 * which needs quotes around a backslash.
 * @param {string} word
 */
export function quoted(word) {
  if (isWindows) return /^[\w./:-]+$/.test(word) ? word : `"${word}"`;
  return /^[\w./@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
