// Writes a copy of the package that needs no install: the bundles, their WASM modules and their types.
//
// The copy's manifest lists its files. A folder with nothing else is an older copy, which may be replaced.
// A name in a manifest is never used as a path. It is only compared with what a listing found.

import { VENDOR_MANIFEST as MANIFEST, vendoredAddon } from "../backend/platform.js";
import { bundleDir, fs, nodePath } from "../support/builtins.js";
import { readAddon } from "./addons.js";
import { UsageError } from "./command.js";
import { suggestion } from "./help.js";

const PACKAGE = "codex-pair-state";
const COMMAND = "cli.mjs";
/** Starts the name of a file that is being written. An interrupted run leaves one. */
const STAGED = ".vendoring-";
/** What file managers drop into every folder that they show. */
const LITTER = /(^|\/)(\.DS_Store|Thumbs\.db|desktop\.ini)$/;

/**
 * Each is a list with commas. One that is not given stays as the older copy had it.
 * @typedef {object} Selection
 * @property {string} [only] Entry points, or `all`.
 * @property {string} [addons] Platforms, `all` or `none`.
 */

/**
 * Makes `dir`, which must be missing, empty or an older copy, a copy of this version.
 * @param {string} dir
 * @param {Selection} selection
 * @returns {{ dir: string, files: string[] }} The absolute folder, and the files' names relative to it.
 */
export function vendor(dir, selection) {
  const target = nodePath.resolve(dir);
  const older = olderCopy(target);
  const { only = older.only ?? "all", addons = older.addons ?? "none" } = selection;
  const contents = contentsOfCopy(only, addons, target);
  const files = [...contents.keys(), MANIFEST].sort();
  const manifest = { name: PACKAGE, version: VERSION, only, addons, files };

  // In this order the manifest covers every file at every moment, so a run that was cut short can be repeated.
  for (const name of older.files) if (!files.includes(name)) remove(target, name);
  place(target, MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);
  for (const [name, content] of contents) place(target, name, content);
  return { dir: target, files };
}

/**
 * Every file but the manifest, by name.
 * @type {(only: string, addons: string, target: string) => Map<string, string | Buffer>}
 */
function contentsOfCopy(only, addons, target) {
  /** @type {{ entries: Record<string, string[]>, platforms: string[] }} */
  const { entries, platforms } = JSON.parse(readOwn("contents.json").toString());
  const names = choose("--only", only, Object.keys(entries)).flatMap((entry) => entries[entry]);
  const chosenPlatforms = addons === "none" ? [] : choose("--addons", addons, platforms);

  /** @type {Map<string, string | Buffer>} */
  const contents = new Map([...new Set(names)].map((name) => [name, readOwn(name)]));
  contents.set(
    "LICENSE",
    readOwn(fs.existsSync(nodePath.join(bundleDir(), MANIFEST)) ? "LICENSE" : "../LICENSE"),
  );
  for (const platform of chosenPlatforms) contents.set(vendoredAddon(platform), readAddon(platform, target));
  return contents.set(".gitattributes", "* -text linguist-vendored\n");
}

/**
 * A file of the package's `dist`, or of the copy that this command is itself part of.
 * @param {string} name
 */
function readOwn(name) {
  try {
    return fs.readFileSync(nodePath.join(bundleDir(), name));
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    throw failure(code, `this installation cannot be copied (${message}). Reinstall ${PACKAGE}.`);
  }
}

/** @type {(option: string, list: string, known: string[]) => string[]} */
function choose(option, list, known) {
  if (list === "all") return known;
  // PowerShell turns an unquoted `a,b` into `a b` on its way through npx.
  const names = list.split(/[\s,]+/).filter(Boolean);
  const unknown = names.length === 0 ? list : names.find((name) => !known.includes(name));
  if (unknown === undefined) return names;
  throw new UsageError(
    `${option} takes ${known.join(", ")} or all, not "${unknown}".${suggestion(unknown, known)}`,
  );
}

/**
 * The copy in `dir`, if there is one. Throws if anything else is there.
 * @param {string} dir
 * @returns {Selection & { files: string[] }}
 */
function olderCopy(dir) {
  if (!fs.lstatSync(dir, { throwIfNoEntry: false })) return { files: [] };
  if (!fs.statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw failure("ENOTDIR", `${dir} is not a folder`);
  const manifest = readManifest(nodePath.join(dir, MANIFEST));
  const files = [];
  for (const { name, isFile } of walk(dir, "")) {
    if (LITTER.test(name)) continue;
    if (!isFile || !(manifest?.files.includes(name) || name.startsWith(STAGED))) {
      const why = `${dir} holds ${JSON.stringify(name)}, which is no part of a vendored ${PACKAGE}`;
      throw failure("ENOTEMPTY", `${why}. Move it away, or name a new or empty folder.`);
    }
    files.push(name);
  }
  return { only: manifest?.only?.toString(), addons: manifest?.addons?.toString(), files };
}

/**
 * The manifest at `path`, if it is one of ours.
 * @param {string} path
 * @returns {{ files: unknown[], only?: {}, addons?: {} } | undefined}
 */
export function readManifest(path) {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  let manifest;
  const text = new TextDecoder().decode(fs.readFileSync(path));
  try {
    manifest = JSON.parse(text);
  } catch {
    throw failure("EBADJSON", `${path} is not valid JSON. Restore it, or remove the whole folder.`);
  }
  return manifest?.name === PACKAGE && Array.isArray(manifest.files) ? manifest : undefined;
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
export function place(dir, name, content) {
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
