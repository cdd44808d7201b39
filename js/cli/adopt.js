// Makes a plugin's state module the package's front: `dist/state.mjs`, with its settings filled in.

import { parse } from "es-module-lexer";
import { VENDOR_MANIFEST } from "../backend/platform.js";
import { END_OF_SETTINGS, frontHead } from "../state/front-settings.js";
import { builtin, fs, nodePath } from "../support/builtins.js";
import { UsageError } from "./command.js";
import { PLUGIN_TYPES, typescriptFront } from "./typescript-front.js";
import { place } from "./vendor.js";

const PACKAGE = "codex-pair-state";
const PLUGIN_MANIFEST = ".claude-plugin/plugin.json";

/**
 * For each extension that a module can have: that of the file which Node runs, and that of its declarations.
 * @type {Record<string, { runs: string, types?: string } | undefined>}
 */
const KINDS = {
  ".mjs": { runs: ".mjs", types: ".d.mts" },
  ".js": { runs: ".js", types: ".d.ts" },
  ".mts": { runs: ".mjs" },
  ".ts": { runs: ".js" },
};

/**
 * @param {string} name The module's path.
 * @param {{ vendor?: string, force?: boolean }} options
 * @returns {{ file: string, types: string | undefined, pluginRoot: string | undefined }} Absolute paths. A TypeScript
 * module has no separate types.
 */
export function adopt(name, { vendor, force }) {
  const given = nodePath.resolve(name);
  const kind = kindOf(name);
  // Node runs a module from where its links lead, so the front's relative paths start there.
  const file = realPath(given);
  const dir = nodePath.dirname(file);
  const types = kind.types && withExtension(given, kind.types);
  const source = types && (sourceOf(given) ?? sourceOf(file));
  if (source) {
    throw new Error(
      `${name} has a TypeScript source beside it, so the next build would undo the change. Adopt that instead: ${source}`,
    );
  }
  const bodyDir = vendor === undefined ? installedFor(file) : copyIn(vendor);
  if (foldersFrom(dir).includes(bodyDir))
    throw new Error(`${name} lies inside the copy of ${PACKAGE}. Name a file of the plugin's own.`);

  const front = fs.readFileSync(nodePath.join(bodyDir, "state.mjs"), "utf8");
  const [, code] = front.split(END_OF_SETTINGS);
  if (!code)
    throw new Error(`${bodyDir} is of another version than this command, which is ${VERSION}. Update it.`);
  if (!force) {
    const ours = exportsOf(front).flatMap((entry) => ("name" in entry ? entry.name : []));
    refuseLoss(file, types ? ours : [...ours, ...Object.keys(PLUGIN_TYPES)]);
    if (types) refuseLoss(types, ours);
  }

  const pluginRoot = foldersFrom(dir).find(isPluginRoot);
  /** @type {(from: string, name: string) => string} */
  const specifier = (from, name) =>
    vendor === undefined ? PACKAGE : relative(from, nodePath.join(bodyDir, name));
  const fileName = nodePath.basename(file);
  const settings = {
    self: types ? fileName : withExtension(fileName, kind.runs),
    pluginRoot: pluginRoot ? relative(dir, pluginRoot) : null,
    body: specifier(dir, "state.cjs"),
  };
  if (types) {
    const typesDir = realPath(nodePath.dirname(types));
    place(
      typesDir,
      nodePath.basename(types),
      `export * from ${JSON.stringify(specifier(typesDir, "state.mjs"))};\n`,
    );
    place(dir, fileName, frontHead(settings, { mayAwait: true }) + code);
  } else {
    const rootSearch =
      pluginRoot === undefined ? undefined : rootSearchFor(pluginRoot, specifier(pluginRoot, "state.cjs"));
    const typesFrom = specifier(dir, "state.mjs");
    place(dir, fileName, typescriptFront({ code, settings, sourceName: fileName, typesFrom, rootSearch }));
  }
  return { file: given, types, pluginRoot };
}

/** @param {string} name */
function kindOf(name) {
  if (/\.d\.m?ts$/.test(name))
    throw new UsageError(`${name} holds only declarations: name the module itself`);
  const kind = KINDS[nodePath.extname(name)];
  if (kind && (kind.runs === ".mjs" || inModulePackage(nodePath.resolve(name)))) return kind;
  throw new UsageError(
    `${name} would not be an ES module: end its name in .mjs, or in .mts for TypeScript. ` +
      `CommonJS can require("${PACKAGE}") as it is.`,
  );
}

/** @type {(path: string, extension: string) => string} */
const withExtension = (path, extension) =>
  path.slice(0, path.length - nodePath.extname(path).length) + extension;

/**
 * The TypeScript source beside a JavaScript file, if it has one.
 * @param {string} file
 */
const sourceOf = (file) =>
  [".mts", ".ts"].map((extension) => withExtension(file, extension)).find(fs.existsSync);

/**
 * Of the files that can mark the root, a `package.json` is the likeliest to be in other folders too.
 * @type {(pluginRoot: string, body: string) => import("./typescript-front.js").RootSearch}
 */
function rootSearchFor(pluginRoot, body) {
  if (body !== PACKAGE) return { landmark: body, body };
  return {
    landmark: fs.existsSync(nodePath.join(pluginRoot, PLUGIN_MANIFEST)) ? PLUGIN_MANIFEST : "package.json",
  };
}

/**
 * The `dist` of the package that `file` would import.
 * @param {string} file
 */
function installedFor(file) {
  let entry;
  try {
    entry = builtin("node:module").createRequire(file).resolve(PACKAGE);
  } catch {
    throw new Error(
      `${PACKAGE} is not installed for ${file}. Run npm install ${PACKAGE}, or pass --vendor DIR.`,
    );
  }
  return nodePath.dirname(entry);
}

/** @param {string} dir */
function copyIn(dir) {
  if ([VENDOR_MANIFEST, "state.cjs"].every((name) => fs.existsSync(nodePath.join(dir, name))))
    return realPath(dir);
  throw new Error(`${dir} holds no copy with the entry point state. Write one: vendor DIR --only state`);
}

/**
 * Throws if replacing the module at `path` would take something away from its importers.
 * @type {(path: string, ours: string[]) => void}
 */
function refuseLoss(path, ours) {
  const source = fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "";
  if (source.trim() === "") return;
  /** @type {(why: string) => Error} */
  const refusal = (why) =>
    new Error(`${path} ${why}. Nothing was changed. To replace it all the same, pass --force.`);
  const theirs = exportsOf(source);
  if (theirs.length === 0) throw refusal("is no ES module in UTF-8 that exports something");

  // A re-export of the package, of a copy, or of a copy that has moved since, loses nothing.
  const isOurs = (/** @type {string} */ from) =>
    from === PACKAGE ||
    (from.endsWith("/state.mjs") &&
      (fs.existsSync(nodePath.resolve(path, "..", from, "..", VENDOR_MANIFEST)) ||
        !(
          fs.existsSync(nodePath.resolve(path, "..", from)) || sourceOf(nodePath.resolve(path, "..", from))
        )));
  const lacking = theirs.flatMap((entry) => {
    if ("name" in entry) return ours.includes(entry.name) ? [] : entry.name;
    return isOurs(entry.from) ? [] : `all of "${entry.from}"`;
  });
  if (lacking.length === 0) return;
  const cure = "To keep them, adopt a new file, and re-export that from this one";
  throw refusal(`exports ${lacking.join(", ")}, which ${PACKAGE} does not. ${cure}`);
}

/**
 * What a module exports, found without running it. One that does not parse exports nothing.
 * @param {string} source
 */
function exportsOf(source) {
  try {
    return parse(source.replace(/^\ufeff/, ""))[1];
  } catch {
    return [];
  }
}

/**
 * A `package.json` with neither a name nor a version only sets the module type of its folder.
 * @param {string} dir
 */
function isPluginRoot(dir) {
  const { name, version } = manifestIn(dir) ?? {};
  return Boolean(name || version) || fs.existsSync(nodePath.join(dir, PLUGIN_MANIFEST));
}

/** @param {string} file */
const inModulePackage = (file) =>
  foldersFrom(nodePath.dirname(file)).map(manifestIn).find(Boolean)?.type === "module";

/** @param {string} dir */
function manifestIn(dir) {
  const path = nodePath.join(dir, "package.json");
  return fs.existsSync(path) ? builtin("node:module").createRequire(path)(path) : undefined;
}

/**
 * `dir` and the folders above it.
 * @type {(dir: string) => string[]}
 */
const foldersFrom = (dir) =>
  dir === nodePath.dirname(dir) ? [dir] : [dir, ...foldersFrom(nodePath.dirname(dir))];

/**
 * Where `path` leads, or will once its missing end is made.
 * @type {(path: string) => string}
 */
const realPath = (path) =>
  fs.existsSync(path) || path === nodePath.dirname(path)
    ? fs.realpathSync(path)
    : nodePath.join(realPath(nodePath.dirname(path)), nodePath.basename(path));

/**
 * A relative path that is also an import specifier, spelled alike on every platform.
 * @type {(from: string, to: string) => string}
 */
function relative(from, to) {
  const path = nodePath.relative(from, to).replaceAll(nodePath.sep, "/");
  if (nodePath.isAbsolute(path)) throw new Error(`${to} is on another drive than ${from}`);
  return /^\.\.(\/|$)/.test(path) ? path : `./${path}`;
}
