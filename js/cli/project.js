// The project that a command works on, and how its paths and the next command are spelled for the user.

import { bundleDir, fs, nodePath } from "../internal/builtins.js";
import { findMarkerDir, pairRoot } from "../state.js";

/**
 * The project's top folder. Outside one it throws, and says where it looked.
 * @param {{ dir?: string }} options
 */
export function findProject({ dir }) {
  const start = nodePath.resolve(dir ?? ".");
  const nearest = findMarkerDir(start);
  if (dir === undefined) {
    if (nearest) return nearest;
    throw new Error(
      `no project here: looked for .codex-pair/context.md in ${start} and the folders above it ` +
        "(20 at most, and none above your home folder). Create that file to switch reviews on, or pass --dir.",
    );
  }
  if (fs.existsSync(pairRoot(start))) return start;
  const hint = nearest ? ` Did you mean --dir ${quoted(nearest)}?` : "";
  throw new Error(`no project in ${start}: looked for ${pairRoot(start)}.${hint}`);
}

/**
 * `path` from the project's top folder, if it lies inside.
 * @param {string} project
 * @param {string} path
 */
export function shortPath(project, path) {
  const prefix = nodePath.join(project, nodePath.sep);
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}

/** Whether this is a copy that `vendor` wrote, which has no addon and is on nobody's PATH. */
export const isVendored = () => fs.existsSync(nodePath.join(bundleDir(), "vendored.json"));

/**
 * What to type to run `words` on the same project.
 * @param {string} words
 * @param {{ dir?: string }} [options]
 */
export function commandLine(words, { dir } = {}) {
  const program = isVendored() ? `node ${quoted(nodePath.join(bundleDir(), "cli.mjs"))}` : "codex-pair-state";
  return `${program} ${words}${dir === undefined ? "" : ` --dir ${quoted(dir)}`}`;
}

/**
 * `word` as one argument, for a user who pastes it into a shell.
 * @param {string} word
 */
function quoted(word) {
  if (process.platform === "win32") return /^[\w./:\\-]+$/.test(word) ? word : `"${word}"`;
  return /^[\w./@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
