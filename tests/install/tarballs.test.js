import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { PLATFORMS, readManifest } from "../../scripts/lib/manifest.js";
import { packMain, packPlatform } from "../../scripts/lib/pack.js";
import { filesIn, ROOT, read, tempDir, write } from "../support/files.js";
import {
  assertCompiles,
  assertReviews,
  backendOf,
  barePlugin,
  compile,
  HOST,
  installed,
  NODE_TYPES,
  npm,
  onNative,
  onWasm,
  serveRegistry,
  specifierOf,
} from "./support.js";

const NAME = "codex-pair-state";
const { version } = readManifest(ROOT);
const withPackage = PLATFORMS.includes(HOST) ? onNative : { skip: `${HOST} has no package` };

const tarballs = tempDir();
let packed;
const mainTarball = () => (packed ??= packMain(tarballs));

async function pluginWith(specs, registry) {
  const plugin = barePlugin();
  write(join(plugin, "package.json"), JSON.stringify({ name: "plugin", version: "1.0.0", private: true }));
  await npm(["install", "--ignore-scripts", ...specs], plugin, registry);
  for (const path of ["lib/memory.mjs", "lib/protocol.mjs"].map((name) => join(plugin, name))) {
    write(path, read(path).replace(/\.\.\/vendor\/(\w+)\.mjs/g, `${NAME}/$1`));
  }
  await commandIn(plugin)(["adopt", "lib/state.mjs"]);
  return plugin;
}

const installedIn = (plugin) =>
  filesIn(join(plugin, "node_modules")).flatMap(
    (name) => /^((?:@.*\/)?[^/]+)\/package\.json$/.exec(name)?.[1] ?? [],
  );
const commandIn = (plugin) => (args) => npm(["exec", "--no", "--", NAME, ...args], plugin);

test("the main and the platform tarball give the addon, with no script run", withPackage, async () => {
  const plugin = await pluginWith([mainTarball(), packPlatform(HOST, tarballs)]);
  await assertReviews(plugin, commandIn(plugin));
  const folder = join(plugin, "node_modules", `@${NAME}`, HOST);
  assert.deepEqual(await backendOf(plugin), {
    backend: "native",
    version,
    path: join(folder, `${NAME}.node`),
  });
  assert.deepEqual(filesIn(folder), ["LICENSE", `${NAME}.node`, "package.json"]);
});

test("an install by name gets this platform's addon and no other", withPackage, async (t) => {
  const main = readManifest(join(await pluginWith([mainTarball()]), "node_modules", NAME));
  assert.deepEqual(main.optionalDependencies, {
    "@codex-pair-state/darwin-arm64": version,
    "@codex-pair-state/darwin-x64": version,
    "@codex-pair-state/linux-arm64-gnu": version,
    "@codex-pair-state/linux-arm64-musl": version,
    "@codex-pair-state/linux-x64-gnu": version,
    "@codex-pair-state/linux-x64-musl": version,
    "@codex-pair-state/win32-arm64-msvc": version,
    "@codex-pair-state/win32-x64-msvc": version,
  });
  assert.deepEqual([main.scripts, main.dependencies], [undefined, undefined]);

  packPlatform(HOST, tarballs);
  const manifests = [main, ...PLATFORMS.map((platform) => readManifest(join(ROOT, "npm", platform)))];
  const plugin = await pluginWith([NAME], await serveRegistry(t, manifests, tarballs));
  assert.deepEqual(installedIn(plugin), [`@${NAME}/${HOST}`, NAME]);
  assert.equal((await backendOf(plugin)).backend, "native");
});

test("the main tarball alone gives WASM, and says which package is missing", onWasm, async () => {
  const plugin = await pluginWith([mainTarball()]);
  assert.deepEqual(installedIn(plugin), [NAME]);
  await assertReviews(plugin, commandIn(plugin));
  const { backend, nativeError } = await backendOf(plugin);
  assert.equal(backend, "wasm");
  assert.match(nativeError, /@codex-pair-state\/\w+-\w+.* is not installed/);
});

test("a strict TypeScript consumer compiles against the tarball", onWasm, async () => {
  const plugin = await pluginWith([mainTarball()]);
  await assertCompiles(plugin, specifierOf, { module: "node16", types: [] });
});

test("the manual's recipes compile under --strict", onWasm, async () => {
  const plugin = installed();
  const recipes = filesIn(join(ROOT, "docs")).flatMap((page) =>
    [...read(join(ROOT, "docs", page)).matchAll(/^```js$(.*?)^```$/gms)]
      .filter(([, code]) => code.includes("// Prints: "))
      .map(([, code], index) => write(join(plugin, `${page}.${index}.mts`), code)),
  );
  assert.ok(recipes.length >= 4);
  await compile(plugin, recipes, { module: "nodenext", ...NODE_TYPES, lib: ["es2022", "esnext.disposable"] });
});

test("npm pack in the checkout takes no addon, no source and no install script", onNative, async () => {
  // npm 12 prints an object with a member for each package, and earlier ones an array.
  const [{ files }] = Object.values(
    JSON.parse(await npm(["pack", "--dry-run", "--json", "--ignore-scripts"], ROOT)),
  );
  const paths = files.map(({ path }) => path);
  const shipped =
    /^(LICENSE|README\.md|package\.json|dist\/[\w.]+\.([cm][jt]s|wasm|json)|dist\/inline\/.+\.js|dist\/types\/(.+\.d\.ts|package\.json))$/;
  assert.deepEqual(
    paths.filter((path) => !shipped.test(path)),
    [],
  );
  assert.ok(paths.includes("dist/state.wasm"));
  assert.ok(!paths.includes("dist/types/backend/native.d.ts"));
  assert.deepEqual(
    Object.keys(readManifest(ROOT).scripts).filter((name) => name.endsWith("install")),
    [],
  );
});
