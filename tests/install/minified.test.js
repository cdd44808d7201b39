// A minifier inlines a function that is used once, and can get that wrong. What it inlines depends on what else a
// hook uses, so each function that writes has a bundle of its own.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { inflightLockPath } from "codex-pair-state";
import { tempDir, write } from "../support/files.js";
import { installed, node, onWasm } from "./support.js";
import { HAS_TOOLS, installTools, tool } from "./tools.js";

const CONCERNS = "{ high: [], med: [], low: [] }";
const GUARD = '"guard/a.json"';

/** For each entry point and function: its arguments, and what must be on disk first. */
const CALLS = {
  "": {
    addAck: ['".", "a1", { reason: "r" }'],
    removeAck: ['".", "a1"', 'addAck(".", "a1", { reason: "r" })'],
    appendLog: ['".", { n: 1 }'],
    rotateLogIfNeeded: ['"log"', 'writeFileAtomic("log", "1\\n".padStart(2000).repeat(1001))'],
    writeAutoPause: ['".", { kind: "quota", reason: "r" }'],
    clearAutoPause: ['"."', 'writeAutoPause(".", { kind: "quota", reason: "r" })'],
    pauseManually: ['"."'],
    resume: ['"."', 'pauseManually(".")'],
    recordReviewFailure: ['".", "r"'],
    clearReviewFailures: ['"."', 'recordReviewFailure(".", "r")'],
    setCachedConcerns: [`".", "abcd", ${CONCERNS}`],
    evictCacheOldest: ['"."', 'range(51, (n) => api.writeFileAtomic(api.cachePathFor(".", "ab" + n), "{}"))'],
    tryAcquireInflightLock: ['".", "a.ts", 1'],
    releaseInflightLock: [
      JSON.stringify(inflightLockPath(".", "a.ts")),
      'tryAcquireInflightLock(".", "a.ts", 1e6)',
    ],
    sweepInflight: ['"."', 'abandonLock(".", "a.ts")'],
    updateRepetitions: ['".", "a.ts", ["a1"]'],
    saveRepetitionsForFile: ['".", "a.ts", new Map([["a1", { hash: "a1", count: 1 }]])'],
    sweepStaleRepetitions: ['"."', 'updateRepetitions(".", "a.ts", ["a1"]).then(api.ageAll)'],
  },
  "/fs": {
    writeFileAtomic: ['"a", "text"'],
    writeFileAtomicSync: ['"a", "text"'],
    appendLine: ['"a", "text"'],
    appendLineSync: ['"a", "text"'],
    updateJson: ['"a", () => 1'],
    updateJsonSync: ['"a", () => 1'],
    recordDiagnostic: ['"d", "s", 1'],
    stagePayload: ['"text", { dir: "d", inlineMaxBytes: 0 }'],
    sweepDir: ['"d", { maxFiles: 0 }', 'writeFileAtomic("d/a", "")'],
    sweepDirSync: ['"d", { maxFiles: 0 }', 'writeFileAtomic("d/a", "")'],
  },
  "/lock": {
    withLock: ['"a", () => fs.writeFileSync("held", String(fs.readdirSync(".")))'],
    withLockSync: ['"a", () => fs.writeFileSync("held", String(fs.readdirSync(".")))'],
    acquireLock: ['"a"'],
    acquireLockSync: ['"a"'],
  },
  "/hooks": {
    writeGuardState: [`${GUARD}, { n: 1 }`],
    updateGuardState: [`${GUARD}, () => ({ n: 1 })`],
    purgeStaleGuardState: ['"guard"', `writeFileAtomic(${GUARD}, "{}").then(api.ageAll)`],
  },
};

const STORE_CALLS = {
  set: ['"k", 1'],
  update: ['"k", () => 1'],
  once: ['"k"'],
  push: ['"k", 1'],
  drain: ['"k"', 'openStore("s", { dir: "." }).push("k", 1)'],
  delete: ['"k"', 'openStore("s", { dir: "." }).set("k", 1)'],
  clear: ["", 'openStore("s", { dir: "." }).set("k", 1)'],
};

const HOOKS = [
  ...Object.entries(CALLS).flatMap(([entry, calls]) =>
    Object.entries(calls).map(([name, [args, setUp]]) => ({
      name,
      setUp,
      source: `import { ${name} } from "codex-pair-state${entry}"; ${name}(${args});`,
    })),
  ),
  ...Object.entries(STORE_CALLS).map(([method, [args, setUp]]) => ({
    name: `store.${method}`,
    setUp,
    source: `import { openStore } from "codex-pair-state/store"; openStore("s", { dir: "." }).${method}(${args});`,
  })),
  {
    name: "appendLog under withLock",
    source: `import { appendLog, hashConcernBody, readLog } from "codex-pair-state";
      import { withLock } from "codex-pair-state/lock";
      withLock("x", () => appendLog(".", { n: hashConcernBody("abc") })).then(() => console.log(readLog(".")));`,
  },
];

const PRELUDE = 'import fs from "node:fs";';

const SET_UP = `import fs from "node:fs";
  const entries = await Promise.all(["", "/fs", "/store"].map((entry) => import("codex-pair-state" + entry)));
  const api = Object.assign({}, ...entries, {
    range: (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n))),
    ageAll: () => fs.readdirSync(".", { recursive: true }).forEach((name) => fs.utimesSync(name, 1, 1)),
    abandonLock(dir, file) {
      api.tryAcquireInflightLock(dir, file, 1e6);
      process.exitCode = 1;
    },
  });`;

/** The files below `dir` with their sizes, less what differs from run to run: unique names, and what is inside locks. */
const layout = (dir) =>
  fs
    .readdirSync(dir, { recursive: true })
    .map((name) => [name, fs.statSync(join(dir, name))])
    .filter(([, stat]) => stat.isFile())
    .map(([name, { size }]) =>
      /claims|inflight|cache|^d\b/.test(name) ? name.replace(/[^\\/]*$/, "*") : `${name} ${size}`,
    )
    .sort();

describe("in a bundle that webpack minified", HAS_TOOLS ? onWasm : { skip: "no bundlers here" }, () => {
  let plugin;

  before(async () => {
    installTools();
    plugin = installed();
    const configs = HOOKS.map(({ source }, n) => ({
      mode: "production",
      target: "node",
      entry: write(join(plugin, `${n}.mjs`), PRELUDE + source),
      output: { path: join(plugin, "out"), filename: `${n}.cjs` },
    }));
    const build = `require(process.argv[1])(require(process.argv[2]), (error, stats) =>
      assert.ok(!error && !stats.hasErrors(), String(error ?? stats)))`;
    await node([
      "--eval",
      build,
      tool("webpack"),
      write(join(plugin, "configs.json"), JSON.stringify(configs)),
    ]);
  });

  for (const [n, { name, setUp }] of HOOKS.entries()) {
    test(`${name} leaves what it leaves without one`, async () => {
      const prepare = write(join(plugin, "set-up.mjs"), `${SET_UP} await api.${setUp};`);
      const run = async (script) => {
        const options = { cwd: tempDir(), env: { CODEX_PAIR_BACKEND: "wasm" } };
        if (setUp) {
          await node([prepare], options).catch(({ stderr }) => assert.equal(stderr, ""));
        }
        const before = layout(options.cwd);
        const printed = await node([join(plugin, script)], options);
        assert.notDeepEqual(layout(options.cwd), before);
        return [printed, layout(options.cwd)];
      };
      const [bundled, plain] = await Promise.all([run(`out/${n}.cjs`), run(`${n}.mjs`)]);
      assert.deepEqual(bundled, plain);
    });
  }
});
