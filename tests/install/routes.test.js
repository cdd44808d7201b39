// Each way in which a plugin ships, on the oldest and the newest Node.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { before, describe, test } from "node:test";
import * as esbuild from "esbuild";
import { ENTRY_POINTS, PLATFORMS } from "../../scripts/lib/manifest.js";
import { CLI, linuxOnly, ROOT, read, tempDir, write } from "../support/files.js";
import {
  examplePlugin,
  HOST,
  installed,
  node,
  onNative,
  outcome,
  run,
  specifierOf,
  uninstall,
} from "./support.js";
import { BUN, HAS_TOOLS, installTools, NODES, OLD_NODE, tool } from "./tools.js";

const COUNT = 'console.log(updateJsonSync("n.json", (runs) => runs + 1, { initial: 0 }));';
const HOOKS = {
  "hook.mjs": `import { updateJsonSync } from "codex-pair-state/fs";\n${COUNT}`,
  "hook.cjs": `const { updateJsonSync } = require("codex-pair-state/fs");\n${COUNT}`,
};
const FAIL_ONCE =
  'console.log(state.recordReviewFailure(".", "x"), state.backendInfo().backend, state.readPluginVersion());';

/** Runs `script` on each runtime, in a new folder. It must print `expected`, and nothing on stderr. */
function assertPrints(script, expected, runtimes = NODES) {
  for (const [name, runtime] of Object.entries(runtimes)) {
    const { stdout, stderr } = outcome(runtime, [script], { cwd: tempDir() });
    assert.deepEqual([name, stderr, stdout.trim()], [name, "", expected]);
  }
}

/** The WASM modules that a bundle carries, once for each copy. */
function wasmIn(bundle) {
  const text = read(bundle);
  const modules = fs.readdirSync(join(ROOT, "dist")).filter((name) => name.endsWith(".wasm"));
  return modules.flatMap((name) =>
    text
      .split(fs.readFileSync(join(ROOT, "dist", name), "base64"))
      .slice(1)
      .map(() => name),
  );
}

async function withEsbuild(entry, outfile, options) {
  const format = outfile.endsWith(".cjs") ? "cjs" : "esm";
  const build = { entryPoints: [entry], outfile, format, bundle: true, platform: "node", ...options };
  assert.deepEqual((await esbuild.build({ ...build, absWorkingDir: dirname(entry) })).warnings, []);
}

const withWebpack = (entry, outfile) =>
  node([
    "--eval",
    `const [webpack, entry, outfile] = process.argv.slice(1);
    const output = { path: path.dirname(outfile), filename: path.basename(outfile) };
    require(webpack)({ mode: "production", target: "node", entry, output }, (error, stats) =>
      assert.ok(!error && !stats.hasErrors() && !stats.hasWarnings(), String(error ?? stats)));`,
    tool("webpack"),
    entry,
    outfile,
  ]);

const withBun = (entry, outfile, ...flags) =>
  run(BUN, ["build", entry, "--target=node", `--outfile=${outfile}`, ...flags], { cwd: dirname(entry) });

const withNcc = (entry, outfile) =>
  node([
    tool("@vercel/ncc/dist/ncc/cli.js"),
    "build",
    entry,
    "--quiet",
    "--no-cache",
    "--out",
    join(outfile, ".."),
  ]);

/** Bundles `source`, and removes the package. */
async function bundled(bundler, name, source, outName, ...options) {
  const plugin = installed();
  const outfile = join(plugin, "out", outName);
  await bundler(write(join(plugin, name), source), outfile, ...options);
  uninstall(plugin);
  return outfile;
}

describe(
  "routes",
  HAS_TOOLS && PLATFORMS.includes(HOST) ? onNative : { skip: `no other Node for ${HOST}` },
  () => {
    before(installTools);

    test("require gives what import gives, for every entry point", () => {
      const source = `const assert = require("node:assert");
      const shape = (api) => Object.keys(api).sort().map((name) => [name, typeof api[name] === "function" || api[name]]);
      Promise.all(${JSON.stringify(ENTRY_POINTS.map(specifierOf))}.map(async (name) => {
        assert.deepStrictEqual(shape(require(name)), shape(await import(name)));
      })).then(() => { const state = require("codex-pair-state"); ${FAIL_ONCE} });`;
      assertPrints(write(join(installed(), "hook.cjs"), source), "1 native null", { ...NODES, Bun: BUN });
    });

    for (const backend of ["native", "wasm"]) {
      test(`import and require share their locks and the plugin's root, on ${backend}`, () => {
        const source = `process.env.CODEX_PAIR_BACKEND = "${backend}";
        const required = { ...require("codex-pair-state"), ...require("codex-pair-state/lock") };
        Promise.all([import("codex-pair-state"), import("codex-pair-state/lock")]).then(async ([state, lock]) => {
          state.releaseInflightLock(required.tryAcquireInflightLock(".", "a.ts", 60000).lockPath);
          state.setPluginRoot(__dirname);
          const order = [];
          await Promise.all([lock, required, lock, required].map((api, n) => api.withLock("x", () => order.push(n))));
          console.log(required.listInflight(".").length, required.readPluginVersion(), order.join(""));
        });`;
        assertPrints(write(join(installed(), "hook.cjs"), source), "0 3.1.4 0123");
      });

      test(`Jest requires it, on ${backend}`, async () => {
        const plugin = installed();
        write(
          join(plugin, "hook.test.js"),
          `const { appendLog, readLog } = require("codex-pair-state");
        test("logs", async () => {
          await appendLog(".", { n: 1 });
          expect(readLog(".").entries).toStrictEqual([{ n: 1 }]);
        });`,
        );
        await node([tool("jest/bin/jest.js"), "--no-cache", "--no-watchman"], {
          cwd: plugin,
          env: { CODEX_PAIR_BACKEND: backend },
        });
      });
    }

    for (const [title, bundler, outName, ...options] of [
      ["esbuild, as CommonJS", withEsbuild, "hook.cjs"],
      ["esbuild, as an ES module", withEsbuild, "hook.mjs"],
      ["esbuild, minified", withEsbuild, "hook.cjs", { minify: true }],
      ["esbuild, with conditions of its own", withEsbuild, "hook.mjs", { conditions: ["other"] }],
      ["webpack", withWebpack, "hook.cjs"],
      ["bun build, named as our own file", withBun, "fs.mjs"],
      ["bun build, as minified CommonJS", withBun, "hook.cjs", "--format=cjs", "--minify"],
    ]) {
      test(`a bundle by ${title} runs alone, with only its own WASM`, async () => {
        for (const [name, source] of Object.entries(HOOKS)) {
          // esbuild has no `require` of Node's own modules in an ES module.
          if (options[0]?.conditions && name.endsWith(".cjs")) continue;
          const bundle = await bundled(bundler, name, source, outName, ...options);
          assertPrints(bundle, "1");
          assert.deepEqual(wasmIn(bundle), ["primitives.wasm"]);
          assert.ok(
            !read(bundle).includes(basename(join(bundle, "../.."))),
            "it names the folder of its build",
          );
        }
      });
    }

    test("entry points share their WASM in a bundle, and what is not used is left out", async () => {
      const source = `import * as state from "codex-pair-state";
      import { hashConcernBody } from "codex-pair-state/pure";
      import { isTestFile } from "codex-pair-state/hooks";
      isTestFile(hashConcernBody(""));
      ${FAIL_ONCE}`;
      const bundle = await bundled(withEsbuild, "hook.mjs", source, "hook.cjs");
      assertPrints(bundle, "1 wasm null");
      assert.deepEqual(wasmIn(bundle), ["hooks.wasm", "state.wasm"]);
    });

    test("a bundle by bun build does not load the addon from the folder of its build", async () => {
      const plugin = installed();
      const hook = write(
        join(plugin, "hook.mjs"),
        `import * as state from "codex-pair-state";\n${FAIL_ONCE}`,
      );
      await withBun(hook, join(plugin, "hook.cjs"), "--format=cjs");
      assertPrints(join(plugin, "hook.cjs"), "1 wasm null", { ...NODES, Bun: BUN });
    });

    test("a bundle sweeps a folder that has a name which is not UTF-8", linuxOnly, async () => {
      const source = `import fs from "node:fs";
        import { sweepDirSync } from "codex-pair-state/fs";
        fs.mkdirSync(Buffer.of(0xff));
        for (const name of ["\\ufffd", "old", Buffer.of(0xfe)]) fs.writeFileSync(name, "");
        for (const name of ["\\ufffd", "old", Buffer.of(0xfe)]) fs.utimesSync(name, 1, 1);
        sweepDirSync(".", { maxAgeMs: 60_000 });
        console.log(fs.readdirSync(".", "buffer").map((name) => name.toString("hex")).sort().join(" "));`;
      assertPrints(await bundled(withEsbuild, "hook.mjs", source, "hook.cjs"), "fe ff", {
        ...NODES,
        Bun: BUN,
      });
    });

    test("on Node 18 the first call fails with one sentence, from a copy or a bundle too", async () => {
      const attempt = (from) => `import { openStore } from "${from}";
        try { openStore("mine", { dir: "." }).set("k", 1); } catch ({ code }) { console.log(code); }`;
      const plugin = installed();
      await node([CLI, "vendor", "copy", "--only", "store"], { cwd: plugin });
      await node([CLI, "adopt", "state.mjs"], { cwd: plugin });
      const sentence = "codex-pair-state: it needs Node 20 or later, and this is Node 18.19.1.\n";
      for (const script of [
        write(join(plugin, "a.mjs"), attempt("codex-pair-state/store")),
        write(join(plugin, "b.mjs"), attempt("./copy/store.mjs")),
        await bundled(withEsbuild, "hook.mjs", attempt("codex-pair-state/store"), "hook.cjs"),
        write(
          join(plugin, "c.mjs"),
          `import { appendLog } from "./state.mjs";
          appendLog(".", {}).catch(({ code }) => console.log(code));`,
        ),
      ]) {
        const { stdout, stderr } = outcome(OLD_NODE, [script], { cwd: tempDir() });
        assert.deepEqual([stdout, stderr], ["ENOBACKEND\n", sentence]);
      }
      assert.equal(outcome(OLD_NODE, [CLI, "status"]).stderr, sentence);
    });

    test("the store runs from a bundle, and from a copy of it alone", async () => {
      const count = `const store = openStore("mine", { dir: require("node:fs").mkdtempSync("stores") });
      store.update("n", (n = 0) => n + 1);
      console.log(store.get("n"));`;
      const hook = (from) => `const { openStore } = require("${from}");\n${count}`;
      const bundle = await bundled(withEsbuild, "hook.cjs", hook("codex-pair-state/store"), "hook.cjs");
      assertPrints(bundle, "1");
      assert.deepEqual(wasmIn(bundle), ["store.wasm"]);
      const plugin = tempDir();
      await node([CLI, "vendor", "copy", "--only", "store"], { cwd: plugin });
      assertPrints(write(join(plugin, "hook.cjs"), hook("./copy/store.cjs")), "1");
    });

    test("a bundler that leaves the WASM behind is heard, and the cure works", async () => {
      const broken = await bundled(
        withNcc,
        "hook.mjs",
        HOOKS["hook.mjs"].replace(COUNT, `try { ${COUNT} } catch {}`),
        "index.mjs",
      );
      const { stderr } = outcome(process.execPath, [broken], { cwd: tempDir() });
      assert.match(
        stderr,
        /^codex-pair-state: .*bundled without primitives\.wasm.*codex-pair-state\/inline\/fs.*\n$/,
      );
      assertPrints(
        await bundled(withNcc, "hook.mjs", HOOKS["hook.mjs"].replace("/fs", "/inline/fs"), "index.mjs"),
        "1",
      );
    });

    const hookOn = (plugin) =>
      write(join(plugin, "hook.mjs"), `import * as state from "./lib/state.mjs";\n${FAIL_ONCE}`);

    test("a re-export", () => {
      const plugin = installed();
      write(join(plugin, "lib", "state.mjs"), 'export * from "codex-pair-state";');
      assertPrints(hookOn(plugin), "1 native null");
    });

    test("the front, on the installed package", async () => {
      const plugin = installed();
      await node([CLI, "adopt", "lib/state.mjs"], { cwd: plugin });
      assertPrints(hookOn(plugin), "1 native 3.1.4", { ...NODES, Bun: BUN });
    });

    for (const [addons, backend] of [
      ["none", "wasm"],
      [HOST, "native"],
    ]) {
      test(`the front and require, on a copy with --addons ${addons}`, async () => {
        const plugin = installed();
        await node([CLI, "vendor", "copy", "--only", "state", "--addons", addons], { cwd: plugin });
        await node([CLI, "adopt", "lib/state.mjs", "--vendor", "copy"], { cwd: plugin });
        uninstall(plugin);
        assertPrints(hookOn(plugin), `1 ${backend} 3.1.4`);
        assertPrints(
          write(join(plugin, "hook.cjs"), `const state = require("./copy/state.cjs");\n${FAIL_ONCE}`),
          `1 ${backend} null`,
        );
      });
    }

    test("a copy of the example reviews, and its command tells of it", async () => {
      const plugin = examplePlugin();
      for (const runtime of Object.values(NODES)) {
        const project = tempDir();
        write(join(project, ".codex-pair", "context.md"), "");
        const input = JSON.stringify({ tool_input: { file_path: write(join(project, "a.js"), "// FIXME") } });
        assert.match(
          await run(runtime, [join(plugin, "hooks", "post-tool-use.mjs")], { input }),
          /HIGH leftover/,
        );
        assert.match(
          await run(runtime, [join(plugin, "vendor", "cli.mjs"), "status", "--dir", project]),
          /1 high/,
        );
      }
    });
  },
);
