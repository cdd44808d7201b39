import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { TABLE_HASH } from "../../js/generated/constants.js";
import { PLATFORMS, readManifest } from "../../scripts/lib/manifest.js";
import { age, CLI, filesIn, posixOnly, ROOT, read, SAVED_FORMS, tempDir, write } from "../support/files.js";
import {
  assertCompiles,
  assertReviews,
  backendOf,
  barePlugin,
  HOST,
  installed,
  NODE_TYPES,
  node,
  npm,
  npmVariables,
  onNative,
  onWasm,
  serveRegistry,
} from "./support.js";

async function vendored(dir = join(tempDir(), "vendor", "state"), cli = CLI, ...options) {
  await node([cli, "vendor", dir, ...options]);
  return dir;
}

const contents = (dir) => filesIn(dir).map((name) => [name, fs.readFileSync(join(dir, name), "latin1")]);

async function assertRefused(dir, stderr, cli = CLI) {
  const before = contents(join(dir, ".."));
  await assert.rejects(vendored(dir, cli), { code: 1, stderr });
  assert.deepEqual(contents(join(dir, "..")), before);
}

describe("vendor", onWasm, () => {
  test("a plugin with no node_modules reviews through its copy", async () => {
    const plugin = barePlugin();
    const dir = await vendored(join(plugin, "vendor"));
    write(join(plugin, "lib", "state.mjs"), 'export * from "../vendor/state.mjs";\n');
    await assertReviews(plugin, (args) => node([join(dir, "cli.mjs"), ...args]));
    const { backend, path, nativeError } = await backendOf(plugin);
    assert.match(nativeError, /this copy was written without --addons/);
    assert.deepEqual([backend, path], ["wasm", join(dir, "state.wasm")]);
  });

  test("a strict TypeScript consumer finds the copy's types", async () => {
    const plugin = barePlugin();
    await vendored(join(plugin, "vendor"));
    const specifier = (name, extension) => `./vendor/${name}.${extension}`;
    write(join(plugin, "package.json"), '{ "type": "module" }');
    await assertCompiles(plugin, specifier, { module: "node16", ...NODE_TYPES });
  });

  test("the copy has all of the build, and names no folder of this machine", async () => {
    const copy = new Map(contents(await vendored()));
    const built = contents(join(ROOT, "dist")).filter(([name]) => !name.startsWith("inline/"));
    for (const [name, bytes] of built) assert.ok(copy.get(name) === bytes, name);
    const everything = [...copy.values()].join("");
    for (const path of [ROOT, join(".cargo", "registry")]) assert.ok(!everything.includes(path), path);
  });

  test("every copy has the same bytes, and so has a copy of a copy", async () => {
    const first = await vendored();
    assert.deepEqual(contents(await vendored(tempDir())), contents(first));
    assert.deepEqual(contents(await vendored(undefined, join(first, "cli.mjs"))), contents(first));
  });

  test("a copy that is up to date is not touched, even by its own command", async () => {
    const dir = await vendored();
    const modified = () => filesIn(dir).map((name) => fs.statSync(join(dir, name)).mtimeMs);
    for (const name of filesIn(dir)) age(join(dir, name), 60_000);
    const before = modified();
    await vendored(dir, join(dir, "cli.mjs"));
    assert.deepEqual(modified(), before);
  });

  test("an older or half-written copy becomes a new one", async () => {
    const dir = await vendored();
    const fresh = contents(dir);
    const manifest = JSON.parse(read(join(dir, "vendored.json")));
    const older = { ...manifest, version: "0.0.1", files: [...manifest.files, "gone/since/then.mjs"] };
    write(join(dir, "vendored.json"), SAVED_FORMS["with a BOM"](JSON.stringify(older)));
    for (const name of ["gone/since/then.mjs", "state.mjs", ".vendoring-1"]) write(join(dir, name), "old");
    fs.rmSync(join(dir, "state.wasm"));
    assert.deepEqual(contents(await vendored(dir)), fresh);
    assert.ok(!fs.existsSync(join(dir, "gone")));
  });

  test("a manifest cannot have a file outside the copy removed", async () => {
    const dir = tempDir();
    const outside = write(join(dir, "mine.txt"), "mine");
    const files = ["vendored.json", "../mine.txt", outside];
    write(join(dir, "copy", "vendored.json"), JSON.stringify({ name: "codex-pair-state", files }));
    await vendored(join(dir, "copy"));
    assert.equal(read(outside), "mine");
  });

  test("a file manager's litter is no obstacle", async () => {
    const dir = tempDir();
    write(join(dir, ".DS_Store"), "view");
    assert.equal(read(join(await vendored(dir), ".DS_Store")), "view");
  });

  for (const [what, name, content, message] of [
    ["the module that it replaces", "state.mjs", "mine", /holds "state\.mjs"/],
    ["another tool's copy", "vendored.json", '{"name":"other","files":["vendored.json"]}', /holds "vendored/],
    ["a damaged manifest", "vendored.json", "<<<<<<< ours", /vendored\.json is not valid JSON/],
  ]) {
    test(`a folder with ${what} is refused`, async () => {
      const dir = join(tempDir(), "lib");
      write(join(dir, name), content);
      await assertRefused(dir, message);
    });
  }

  test("a copy that someone added a file to is refused", async () => {
    const dir = await vendored();
    write(join(dir, "types", "mine.d.ts"), "mine");
    await assertRefused(dir, /holds "types\/mine\.d\.ts"/);
  });

  test("a file is refused", () => assertRefused(write(join(tempDir(), "file"), "mine"), /is not a folder/));

  test("nothing is written through a link in a copy", posixOnly, async () => {
    const dir = await vendored();
    fs.rmSync(join(dir, "state.mjs"));
    fs.symlinkSync(write(join(dir, "..", "mine.mjs"), "mine"), join(dir, "state.mjs"));
    await assertRefused(dir, /holds "state\.mjs"/);
  });

  test("an installation that lacks a file makes no copy", async () => {
    const source = await vendored();
    fs.rmSync(join(source, "hooks.wasm"));
    await assertRefused(join(tempDir(), "copy"), /hooks\.wasm.*Reinstall/, join(source, "cli.mjs"));
  });
});

describe("vendor --only", onWasm, () => {
  const wasmIn = (dir) => filesIn(dir).filter((name) => name.endsWith(".wasm"));

  test("state alone has its types, and nothing else", async () => {
    const dir = await vendored(undefined, CLI, "--only", "state");
    assert.deepEqual(wasmIn(dir), ["state.wasm"]);
    assert.ok(filesIn(dir).includes("types/state/pause.d.ts") && !filesIn(dir).includes("cli.mjs"));
  });

  test("an entry point gets the WASM of those that it builds on", async () => {
    const dir = await vendored(undefined, CLI, "--only", "hooks");
    const source =
      'console.log(require("./hooks.cjs").updateGuardState("g.json", () => ({ count: 7 })).count)';
    assert.equal(await node(["--eval", source], { cwd: dir }), "7\n");
  });

  test("the store and the input bring one WASM module", async () => {
    assert.deepEqual(wasmIn(await vendored(undefined, CLI, "--only", "store,input")), ["store.wasm"]);
  });

  test("the command leaves the helpers out, and telemetry names what it lacks", async () => {
    const dir = await vendored(undefined, CLI, "--only", "state,cli");
    assert.deepEqual(wasmIn(dir), ["cli.wasm", "state.wasm"]);
    const telemetry = () => node([join(dir, "cli.mjs"), "telemetry", "--log", join(dir, "none")]);
    await assert.rejects(telemetry(), { code: 1, stderr: /needs the entry point hooks/ });
    await vendored(dir, CLI, "--only", "cli,hooks");
    assert.match(await telemetry(), /No events/);
  });

  test("an update keeps the selection, and another selection replaces it", async () => {
    const dir = await vendored(undefined, CLI, "--only", "state,fs");
    assert.deepEqual(wasmIn(await vendored(dir)), ["primitives.wasm", "state.wasm"]);
    assert.deepEqual(wasmIn(await vendored(dir, CLI, "--only", "lock")), ["primitives.wasm"]);
    assert.deepEqual(contents(await vendored(dir, CLI, "--only", "all")), contents(await vendored()));
  });

  test("an unknown name is wrong usage, and nothing is written", async () => {
    const dir = join(tempDir(), "copy");
    for (const [option, list, stderr] of [
      ["--only", "state,hoks", /not "hoks"\. Did you mean hooks/],
      ["--only", ",", /--only takes state, /],
      ["--addons", "../amiga", /--addons takes darwin-arm64, /],
    ]) {
      await assert.rejects(vendored(dir, CLI, option, list), { code: 2, stderr });
    }
    assert.ok(!fs.existsSync(dir));
  });
});

describe("vendor --addons", PLATFORMS.includes(HOST) ? onNative : { skip: `${HOST} has no package` }, () => {
  const other = PLATFORMS.find((platform) => platform !== HOST);
  const manifest = readManifest(join(ROOT, "npm", other));

  /** Vendors the addon of `other` from an install, with a registry on which that addon is `content`. */
  async function vendorOther(t, content) {
    const [plugin, folder] = [installed(), tempDir()];
    write(join(folder, "package.json"), JSON.stringify(manifest));
    write(join(folder, manifest.main), content);
    await npm(["pack"], folder);
    const env = npmVariables(await serveRegistry(t, content ? [manifest] : [], folder));
    const cli = join(plugin, "node_modules", "codex-pair-state", "dist", "cli.mjs");
    await node([cli, "vendor", "copy", "--addons", `${HOST},${other}`], { cwd: plugin, env });
    return join(plugin, "copy");
  }

  test("an installed addon is copied and used, and one that is not comes through npm pack", async (t) => {
    const content = `${"x".repeat(1000)}${manifest.version}+${TABLE_HASH}`;
    const dir = await vendorOther(t, content);
    assert.equal(read(join(dir, `${other}.node`)), content);
    const path = await node(["--print", 'require("./state.cjs").backendInfo().path'], { cwd: dir });
    assert.equal(path.trim(), join(dir, `${HOST}.node`));
    const addons = () => filesIn(dir).filter((name) => name.endsWith(".node"));
    await vendored(dir);
    assert.equal(addons().length, 2);
    await vendored(dir, CLI, "--addons", "none");
    assert.deepEqual(addons(), []);
  });

  test("an addon that cannot be had, or is of another build, is an error", async (t) => {
    await assert.rejects(vendorOther(t, ""), { code: 1, stderr: /npm pack could not get it:.*404/s });
    await assert.rejects(vendorOther(t, "0.0.1+0"), { code: 1, stderr: /holds no addon for this build/ });
  });
});
