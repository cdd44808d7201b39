// `adopt` in a plugin whose state module is compiled from TypeScript.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as front from "codex-pair-state";
import { transform } from "esbuild";
import { CLI, filesIn, read, tempDir, write } from "../support/files.js";
import { compile, installed, NODE_TYPES, node, onWasm, uninstall } from "./support.js";

const command = (plugin, ...args) => node([CLI, ...args], { cwd: plugin });

const STRICT = {
  ...NODE_TYPES,
  module: "nodenext",
  noEmit: false,
  noEmitOnError: true,
  noUnusedLocals: true,
  noUncheckedIndexedAccess: true,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
};

const ORIGINAL = `export type PauseInfo = { manual?: true };
  export interface RepetitionBlock { hash: string }
  export const LOG_FILENAME: string = "log.jsonl";`;

/** A hook that reviews one file in the project that it is given, and prints what it found. */
const hook = (specifier) => `import * as state from "${specifier}";
  import type { PauseInfo, RepetitionBlock } from "${specifier}";

  const dir = process.argv[2] ?? "";
  const pause: PauseInfo | null = state.readPauseInfo(dir);
  const lock = state.tryAcquireInflightLock(dir, "a.ts", state.INFLIGHT_TTL_MIN_MS);
  process.on("exit", () => state.releaseInflightLock(lock.lockPath));
  const key = state.computeCacheKey({ model: "m", reasoningEffort: "high", prompt: "p", fileContent: "f", surfaceThreshold: "med" });
  await state.setCachedConcerns(dir, key, { high: ["h"], med: [], low: [], durationMs: 1 });
  const blocking: RepetitionBlock[] = await state.updateRepetitions(dir, "a.ts", ["h"]);
  await state.appendLog(dir, { file: "a.ts", verdict: "concerns" });
  console.log(JSON.stringify([pause, lock.acquired, blocking, state.readPluginVersion(), Object.keys(state)]));

  // Neither line would be an error if the types had become \`any\`.
  // @ts-expect-error
  export const wrongArgument = () => state.isPaused(1);
  // @ts-expect-error
  export const wrongType: RepetitionBlock = { hash: 1 };`;

async function assertReviews(script, names = Object.keys(front)) {
  const dir = tempDir();
  assert.deepEqual(JSON.parse(await node([script, dir], { cwd: dir })), [null, true, [], "3.1.4", names]);
  const { inflight, cacheEntries } = front.readStatus(dir);
  assert.deepEqual([inflight, cacheEntries, front.readLog(dir).entries.length], [[], 1, 1]);
}

describe("adopt into TypeScript", onWasm, () => {
  test("survives two strict builds, and reviews with no node_modules", async () => {
    const plugin = installed();
    const source = write(join(plugin, "scripts", "lib", "state.mts"), ORIGINAL);
    const files = [write(join(plugin, "scripts", "hook.mts"), hook("./lib/state.mjs"))];
    await command(plugin, "vendor", "scripts/vendor/state", "--only", "state");
    await command(plugin, "adopt", source, "--vendor", "scripts/vendor/state");
    uninstall(plugin);

    const built = [];
    for (let build = 0; build < 2; build++) {
      await compile(plugin, files, STRICT);
      built.push(read(join(plugin, "scripts", "lib", "state.mjs")));
      await assertReviews(join(plugin, "scripts", "hook.mjs"));
    }
    assert.equal(built[0], built[1]);
    assert.deepEqual(filesIn(join(plugin, "scripts", "lib")), ["state.mjs", "state.mts"]);

    const adopted = read(source);
    await command(plugin, "adopt", source, "--vendor", "scripts/vendor/state");
    assert.equal(read(source), adopted);
  });

  for (const vendor of [[], ["--vendor", "src/100% #copy"]]) {
    test(`works from an outDir at another depth, ${vendor.length ? "vendored" : "installed"}`, async () => {
      const plugin = installed();
      write(join(plugin, "package.json"), '{ "version": "3.1.4", "type": "module" }');
      const files = [write(join(plugin, "src", "hook.ts"), hook("./state.js"))];
      if (vendor.length > 0) await command(plugin, "vendor", vendor[1], "--only", "state");
      await command(plugin, "adopt", "src/state.ts", ...vendor);
      await compile(plugin, files, { ...STRICT, outDir: "out/hooks", declaration: true });
      await assertReviews(join(plugin, "out", "hooks", "hook.js"));
    });
  }

  test("runs uncompiled, under a loader that strips the types", async () => {
    const plugin = installed();
    const source = join(plugin, "state.mts");
    await command(plugin, "adopt", source);
    const strip = async (text) => (await transform(text, { loader: "ts" })).code;
    write(source, await strip(read(source)));
    const loader = `export const load = (url, context, next) =>
      next(url, url.endsWith(".mts") ? { ...context, format: "module" } : context);`;
    write(join(plugin, "loader.mjs"), loader);
    write(join(plugin, "hook.mjs"), await strip(hook("./state.mts")));
    const start = `import { register } from "node:module";
      register("./loader.mjs", import.meta.url);
      await import("./hook.mjs");`;
    await assertReviews(write(join(plugin, "start.mjs"), start));
  });

  test("a module keeps exports of its own by re-exporting an adopted one", async () => {
    const plugin = installed();
    const own = "export const zone: number = 1;\nexport interface Mine { a: 1 }";
    const source = write(join(plugin, "state.mts"), `${ORIGINAL}\n${own}`);
    await assert.rejects(command(plugin, "adopt", source), {
      code: 1,
      stderr: /exports zone, Mine, which.*re-export/,
    });
    await command(plugin, "adopt", "state-base.mts");
    write(source, `export * from "./state-base.mjs";\n${own}`);
    await compile(plugin, [write(join(plugin, "hook.mts"), hook("./state.mjs"))], STRICT);
    await assertReviews(join(plugin, "hook.mjs"), [...Object.keys(front), "zone"]);
  });

  test("a compiled file is refused, even with --force, and its source is named", async () => {
    for (const [built, source] of [
      ["state.mjs", "state.mts"],
      ["state.mjs", "state.ts"],
      ["state.js", "state.ts"],
    ]) {
      const plugin = installed();
      write(join(plugin, "package.json"), '{ "type": "module" }');
      for (const name of [built, source]) write(join(plugin, "lib", name), "export const LOG_FILENAME = 1;");
      const stderr = new RegExp(`the next build would undo.*${source}\\n`);
      await assert.rejects(command(plugin, "adopt", `lib/${built}`, "--force"), { code: 1, stderr });
      assert.equal(read(join(plugin, "lib", built)), "export const LOG_FILENAME = 1;");
      assert.equal(fs.readdirSync(join(plugin, "lib")).length, 2);
    }
  });

  test("declarations, and a source that would compile to CommonJS, are refused", async () => {
    const plugin = installed();
    for (const [name, stderr] of [
      ["state.d.mts", /only declarations/],
      ["state.cts", /\.mts for TypeScript/],
      ["state.ts", /\.mts for TypeScript/],
    ]) {
      await assert.rejects(command(plugin, "adopt", name), { code: 2, stderr });
    }
  });
});
