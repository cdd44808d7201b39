import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { describe, test } from "node:test";
import * as front from "codex-pair-state";
import { CLI, filesIn, posixOnly, read, tempDir, write } from "../support/files.js";
import { compile, HOST, installed, NODE_TYPES, node, onNative, onWasm, uninstall } from "./support.js";

const FILE = join("scripts", "lib", "state.mjs");

const command = (plugin, ...args) => node([CLI, ...args], { cwd: plugin });

/** The value of `expression` in a hook of the plugin, where `state` is its state module. */
async function inHook(plugin, expression, env) {
  const source = `import * as state from "./lib/state.mjs"; console.log(JSON.stringify(${expression}));`;
  return JSON.parse(
    await node([write(join(plugin, "scripts", "hook.mjs"), source)], { cwd: tempDir(), env }),
  );
}

describe("the front", () => {
  const body = createRequire(import.meta.url)("codex-pair-state");

  test("joins paths and refuses wrong folders as the body does", () => {
    const names = Object.keys(body).filter((name) => /(?<!Plugin|Shard|Lock)(Path|Root)$/.test(name));
    assert.equal(names.length, 14);
    for (const name of names) {
      for (const dir of ["", ".", "a/../b/", `${sep}x y`, "C:\\p"])
        assert.equal(front[name](dir), body[name](dir));
      assert.throws(() => front[name](7), { code: "ERR_INVALID_ARG_TYPE", message: /^markerDir must be/ });
    }
  });

  test("leaves every answer but an absent pause file to the body", () => {
    const dirs = [tempDir(), tempDir(), tempDir(), tempDir(), undefined, 7, "a\0b"];
    write(front.pausePath(dirs[1]), "");
    fs.mkdirSync(front.pausePath(dirs[2]), { recursive: true });
    write(front.stateRoot(dirs[3]), "a file");
    if (!posixOnly.skip) {
      dirs.push(tempDir());
      fs.symlinkSync(".codex-pair", front.pairRoot(dirs.at(-1)));
    }
    for (const name of ["isPaused", "readPauseInfo"])
      assert.deepEqual(dirs.map(front[name]), dirs.map(body[name]));
  });
});

describe("adopt", onWasm, () => {
  test("writes a short module with types, which names the plugin's root", async () => {
    const plugin = installed();
    write(join(plugin, "scripts", "package.json"), '{ "type": "module" }');
    write(
      join(plugin, FILE),
      'export const LOG_FILENAME = "log.jsonl";\nexport async function appendLog() {}\n',
    );
    assert.deepEqual(JSON.parse(await command(plugin, "adopt", FILE, "--json")), {
      file: join(plugin, FILE),
    });
    assert.deepEqual(filesIn(join(plugin, "scripts", "lib")), ["state.d.mts", "state.mjs"]);
    const text = read(join(plugin, FILE));
    assert.ok(!text.includes(plugin));
    assert.deepEqual(await inHook(plugin, "Object.keys(state)"), Object.keys(front));
    assert.equal(
      await inHook(plugin, "state.readPluginVersion()", { CLAUDE_PLUGIN_ROOT: tempDir() }),
      "3.1.4",
    );

    const use = 'import { isPaused } from "./scripts/lib/state.mjs";\n// @ts-expect-error\nisPaused(1);';
    await compile(plugin, [write(join(plugin, "use.mts"), use)], { module: "nodenext", ...NODE_TYPES });
    await command(plugin, "adopt", FILE);
    assert.equal(read(join(plugin, FILE)), text);
  });

  test("the usual edit needs no other file, and the variables are read as the body reads them", async () => {
    const plugin = installed();
    await command(plugin, "adopt", FILE);
    uninstall(plugin);
    assert.deepEqual(await inHook(plugin, '[state.readPauseInfo("."), state.isPaused(".")]'), [null, false]);
    for (const [typed, value] of Object.entries({ " 5 ": 5, 0: 0, "": 2e6, " ": 2e6, "-1": 2e6, "5m": 2e6 }))
      assert.equal(await inHook(plugin, "state.MAX_LOG_BYTES", { CODEX_PAIR_MAX_LOG_BYTES: typed }), value);
  });

  test("the version is package.json's, else plugin.json's", async () => {
    const plugin = installed();
    await command(plugin, "adopt", FILE);
    write(join(plugin, ".claude-plugin", "plugin.json"), '\ufeff{ "version": "2.7.1" }');
    assert.equal(await inHook(plugin, "state.readPluginVersion()"), "3.1.4");
    write(join(plugin, "package.json"), "{}");
    assert.equal(await inHook(plugin, "state.readPluginVersion()"), "2.7.1");
    fs.rmSync(join(plugin, "package.json"));
    await command(plugin, "adopt", FILE);
    assert.equal(await inHook(plugin, "state.readPluginVersion()"), "2.7.1");
  });

  test("it goes from a re-export to a copy and back, and the plugin may move", async () => {
    const plugin = installed();
    write(join(plugin, FILE), 'export * from "codex-pair-state";');
    await command(plugin, "vendor", "it's $& here", "--only", "state");
    await command(plugin, "adopt", FILE, "--vendor", "it's $& here");
    const moved = join(tempDir(), "moved");
    fs.renameSync(plugin, moved);
    assert.equal(await inHook(moved, "state.backendInfo().path"), join(moved, "it's $& here", "state.wasm"));
    await command(moved, "adopt", FILE);
    assert.match(await inHook(moved, "state.backendInfo().path"), /node_modules/);
  });

  for (const [name, source, stderr] of [
    [
      FILE,
      "export const LOG_FILENAME = 1, { mine } = {};\nexport default 1;",
      /exports mine, default, which/,
    ],
    [FILE, 'export * from "./more.mjs";', /exports all of "\.\/more\.mjs"/],
    [FILE, 'console.log("a hook");', /is no ES module/],
    [FILE, Buffer.from("\ufeffexport const mine = 1;", "utf16le"), /in UTF-8/],
    [FILE.replace(".mjs", ".d.mts"), "export interface Mine {}", /exports Mine/],
  ]) {
    test(`it refuses to lose what a file has, unless forced: ${stderr.source}`, async () => {
      const plugin = installed();
      write(join(plugin, name), source);
      await assert.rejects(command(plugin, "adopt", FILE), { code: 1, stderr });
      assert.deepEqual(fs.readFileSync(join(plugin, name)), Buffer.from(source));
      assert.equal(filesIn(join(plugin, "scripts")).length, 1);
      await command(plugin, "adopt", FILE, "--force");
      assert.equal(await inHook(plugin, "state.readPluginVersion()"), "3.1.4");
    });
  }

  test("it writes no module that could not work", async () => {
    const plugin = tempDir();
    await command(plugin, "vendor", "copy", "--only", "fs");
    await command(plugin, "vendor", "whole", "--only", "state");
    const before = filesIn(plugin);
    for (const [args, code, stderr] of [
      [[], 2, /name the plugin's state module/],
      [["state.cjs"], 2, /end its name in \.mjs/],
      [["state.js"], 2, /end its name in \.mjs/],
      [[FILE], 1, /is not installed for/],
      [[FILE, "--vendor", "copy"], 1, /holds no copy with the entry point state/],
      [["whole/state.mjs", "--vendor", "whole"], 1, /lies inside the copy/],
    ]) {
      await assert.rejects(command(plugin, "adopt", ...args), { code, stderr });
    }
    assert.deepEqual(filesIn(plugin), before);
  });
});

test("the front finds a hoisted package, and its addon behind pnpm's links", onNative, async () => {
  const [store, root] = [installed(), tempDir()];
  fs.mkdirSync(join(root, "node_modules"));
  fs.symlinkSync(
    join(store, "node_modules", "codex-pair-state"),
    join(root, "node_modules", "codex-pair-state"),
    "junction",
  );
  const plugin = join(root, "packages", "plugin");
  await command(root, "adopt", join(plugin, FILE));
  const addon = join(store, "node_modules", "@codex-pair-state", HOST, "codex-pair-state.node");
  assert.equal(await inHook(plugin, "state.backendInfo().path"), addon);
});
