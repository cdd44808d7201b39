// The project that a command works on, and how its paths and the next command are spelled for the user.

import { findMarkerDir, pairRoot } from "../state.js";
import { fs, nodePath } from "../support/builtins.js";
import { UsageError } from "./command.js";
import { calls } from "./core.js";
import { pathArgument, program, quoted } from "./invocation.js";
import { say } from "./terminal.js";
import { plural } from "./text.js";

/**
 * The project's top folder. Outside one it throws, and says where it looked.
 * @param {{ dir?: string }} options
 * @param {string} [file] Where to start, if not in the current folder.
 */
export function findProject({ dir }, file) {
  const start = nodePath.resolve(dir ?? (file ? nodePath.dirname(file) : "."));
  const nearest = findMarkerDir(start);
  if (dir === undefined) {
    if (nearest) return nearest;
    const main = calls.missingProject(start)?.main;
    if (main) {
      throw new Error(
        "no project here: this linked git worktree has no .codex-pair/context.md, so its edits are not " +
          `reviewed. For the main checkout's project, pass --dir ${quoted(main)}`,
      );
    }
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
 * The file that `name` stands for, and its project, if it has one.
 * People type a path from the current folder, or copy one that starts at the project's top.
 * @param {string | undefined} name
 * @param {{ dir?: string }} options
 */
export function findFile(name, options) {
  if (!name) throw new UsageError("name a FILE");
  const named = options.dir === undefined ? undefined : findProject(options);
  const folders = named ? [named, "."] : [".", findMarkerDir(".") ?? "."];
  const candidates = folders.map((folder) => nodePath.resolve(folder, name));
  const file = candidates.find(fs.existsSync) ?? candidates[0];
  if (fs.existsSync(file) && fs.statSync(file).isDirectory()) {
    throw new UsageError(`${name} is a folder: name a file`);
  }
  return {
    file,
    project: named ? projectOf(file, named) : (findMarkerDir(nodePath.dirname(file)) ?? undefined),
  };
}

/**
 * The project that reviews `file`: `project`, or the one inside it that the file lies in.
 * @param {string} file An absolute path.
 * @param {string} project
 */
export function projectOf(file, project) {
  const own = findMarkerDir(nodePath.dirname(file));
  return own?.startsWith(nodePath.join(project, nodePath.sep)) ? own : project;
}

/**
 * `project`, and then the projects around it, unless `--dir` has named it.
 * @type {(project: string, options: { dir?: string }) => string[]}
 */
export function projectsOutwards(project, options) {
  const parent = nodePath.dirname(project);
  const outer = options.dir === undefined && parent !== project && findMarkerDir(parent);
  return outer ? [project, ...projectsOutwards(outer, options)] : [project];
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

/**
 * What to type to run `words` on the same project.
 * @param {string} words
 * @param {{ dir?: string }} [options]
 * @param {string} [file] An absolute path, to follow the words.
 */
export function commandLine(words, { dir } = {}, file = undefined) {
  // With --dir, a relative path could also be read from there.
  const operand = file && (dir === undefined ? pathArgument(file) : quoted(file));
  const where = dir && `--dir ${quoted(dir.startsWith("-") ? `./${dir}` : dir)}`;
  return [program(), words, operand, where].filter(Boolean).join(" ");
}

/**
 * The `--dir` that another command needs to work on `project`, which may be a file's and not the current one.
 * @param {string | undefined} project
 * @param {{ dir?: string }} options
 */
export function pointingAt(project, { dir }) {
  const pointedAt = dir === undefined ? findMarkerDir(".") : nodePath.resolve(dir);
  return { dir: project === undefined || project === pointedAt ? dir : project };
}

/** @type {(damagedLines: number, options: { dir?: string }) => void} */
export function mentionDamage(damagedLines, options) {
  if (damagedLines === 0) return;
  say(`Passed over ${plural(damagedLines, "damaged line")}. See: ${commandLine("doctor", options)}`);
}
