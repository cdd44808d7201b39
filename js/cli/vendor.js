// Writes a copy of the package that needs no install: the bundles, their WASM modules and their types.
//
// The copy's manifest lists its files. That tells an older copy, which may be replaced, from somebody's work.
// No name is ever taken from a manifest as a path: it only vouches for what a listing found.

import { bundleDir, fs, nodePath } from "../internal/builtins.js";

const PACKAGE = "codex-pair-state";
const MANIFEST = "vendored.json";
const LIBRARIES = ["state", "pure", "fs", "lock", "hooks"];
const WASM_MODULES = ["state", "primitives", "hooks", "cli"];
const COMMAND = "cli.mjs";
/** Starts the name of a file that is being written. An interrupted run leaves one. */
const STAGED = ".vendoring-";
/** What file managers drop into every folder that they show. */
const LITTER = /(^|\/)(\.DS_Store|Thumbs\.db|desktop\.ini)$/;

/**
 * Makes `dir`, which must be missing, empty or an older copy, a copy of this version.
 * @param {string} dir
 * @returns {{ dir: string, files: string[] }} The absolute folder, and the files' names relative to it.
 */
export function vendor(dir) {
  if (typeof dir !== "string" || dir === "") throw new TypeError("dir must be the path of a folder");
  const target = nodePath.resolve(dir);
  const contents = contentsOfCopy();
  const files = [...contents.keys(), MANIFEST].sort();
  const stale = olderCopy(target).filter((name) => !files.includes(name));

  // In this order the manifest covers every file at every moment, so a run that was cut short can be repeated.
  for (const name of stale) remove(target, name);
  place(target, MANIFEST, `${JSON.stringify({ name: PACKAGE, version: VERSION, files }, null, 2)}\n`);
  for (const [name, content] of contents) place(target, name, content);
  return { dir: target, files };
}

/** Every file but the manifest, by name. The source is the package's `dist`, or itself a copy. */
function contentsOfCopy() {
  const source = bundleDir();
  /** @param {string} name */
  const read = (name) => fs.readFileSync(nodePath.join(source, name));
  /** @type {Map<string, string | Buffer>} */
  const contents = new Map();
  try {
    const types = [...walk(source, "types/")]
      .map(({ name }) => name)
      .filter((name) => name.endsWith(".d.ts"));
    const code = [...LIBRARIES.map((name) => `${name}.mjs`), COMMAND];
    for (const name of [...WASM_MODULES.map((name) => `${name}.wasm`), ...code, ...types])
      contents.set(name, read(name));
    contents.set("LICENSE", read(fs.existsSync(nodePath.join(source, MANIFEST)) ? "LICENSE" : "../LICENSE"));
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    throw failure(code, `this installation cannot be copied (${message}). Reinstall ${PACKAGE}.`);
  }
  // Outside a package there is no `exports` map, so TypeScript looks beside the file.
  for (const name of LIBRARIES) contents.set(`${name}.d.mts`, `export * from "./types/${name}.js";\n`);
  return contents.set(".gitattributes", "* -text linguist-vendored\n");
}

/**
 * The files of the copy in `dir`, if there is one. Throws if anything else is there.
 * @param {string} dir
 */
function olderCopy(dir) {
  if (!fs.lstatSync(dir, { throwIfNoEntry: false })) return [];
  if (!fs.statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw failure("ENOTDIR", `${dir} is not a folder`);
  const listed = listedIn(nodePath.join(dir, MANIFEST));
  const names = [];
  for (const { name, isFile } of walk(dir, "")) {
    if (LITTER.test(name)) continue;
    if (!isFile || !(listed.includes(name) || name.startsWith(STAGED))) {
      const why = `${dir} holds ${JSON.stringify(name)}, which is no part of a vendored ${PACKAGE}`;
      throw failure("ENOTEMPTY", `${why}. Move it away, or name a new or empty folder.`);
    }
    names.push(name);
  }
  return names;
}

/**
 * The names that a manifest vouches for: none, unless it is one of ours.
 * @param {string} path
 * @returns {unknown[]}
 */
function listedIn(path) {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  let manifest;
  const text = new TextDecoder().decode(fs.readFileSync(path));
  try {
    manifest = JSON.parse(text);
  } catch {
    throw failure("EBADJSON", `${path} is not valid JSON. Restore it, or remove the whole folder.`);
  }
  return manifest?.name === PACKAGE && Array.isArray(manifest.files) ? manifest.files : [];
}

/**
 * Everything below `root`/`prefix` that is not a folder, named with `/`. Links are not followed.
 * @param {string} root
 * @param {string} prefix
 * @returns {Generator<{ name: string, isFile: boolean }>}
 */
function* walk(root, prefix) {
  for (const entry of fs.readdirSync(nodePath.join(root, prefix), { withFileTypes: true })) {
    if (entry.isDirectory()) yield* walk(root, `${prefix}${entry.name}/`);
    else yield { name: prefix + entry.name, isFile: entry.isFile() };
  }
}

/**
 * Replaces a file whole, since a hook may be loading it, and only if it differs.
 * @param {string} dir
 * @param {string} name
 * @param {string | Buffer} content
 */
function place(dir, name, content) {
  const path = nodePath.join(dir, name);
  if (fs.existsSync(path) && fs.readFileSync(path).equals(Buffer.from(content))) return;
  const staged = nodePath.join(dir, STAGED + process.pid);
  fs.mkdirSync(nodePath.dirname(path), { recursive: true });
  fs.writeFileSync(staged, content, { mode: name === COMMAND ? 0o777 : 0o666 });
  fs.renameSync(staged, path);
}

/**
 * Removes a file, and the folders below `dir` that this leaves empty.
 * @param {string} dir
 * @param {string} name
 */
function remove(dir, name) {
  fs.rmSync(nodePath.join(dir, name));
  for (let parent = nodePath.dirname(name); parent !== "."; parent = nodePath.dirname(parent)) {
    if (fs.readdirSync(nodePath.join(dir, parent)).length > 0) return;
    fs.rmdirSync(nodePath.join(dir, parent));
  }
}

/**
 * @param {string | undefined} code
 * @param {string} message
 */
const failure = (code, message) => Object.assign(new Error(message), { code });
