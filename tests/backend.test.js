import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { backendInfo } from "codex-pair-state";
import { TABLE_HASH } from "../js/generated/constants.js";
import { linuxOnly, ROOT, read, tempDir, write } from "./support/files.js";
import { BACKEND, inProcess } from "./support/processes.js";

const { version } = JSON.parse(read(join(ROOT, "package.json")));
const nativeOnly = { skip: BACKEND !== "native" && "needs the addon" };

/** A copy of the built package to damage, and a way to run a script beside it. */
function installation() {
  const root = join(tempDir(), "package");
  for (const name of fs.readdirSync(join(ROOT, "dist")).filter((name) => name.includes("."))) {
    write(join(root, "dist", name), fs.readFileSync(join(ROOT, "dist", name)));
  }
  const addon =
    BACKEND === "native" &&
    write(join(root, relative(ROOT, backendInfo().path)), fs.readFileSync(backendInfo().path));
  const run = (source, env = {}, flags = []) =>
    spawnSync(process.execPath, [...flags, write(join(root, "script.mjs"), source)], {
      encoding: "utf8",
      env: { ...process.env, CODEX_PAIR_BACKEND: "", ...env },
    });
  return { root, addon, run };
}

const REPORT = `import * as state from "./dist/state.mjs";
  console.log(JSON.stringify({ ...state.backendInfo(), hash: state.hashConcernBody("") }));`;

/** macOS may kill a process that loads a library which was overwritten in place since it was last loaded. */
function replace(path, content) {
  fs.rmSync(path);
  fs.writeFileSync(path, content);
}

function assertFallsBack({ stdout, stderr }, why) {
  const { backend, nativeError, hash } = JSON.parse(stdout);
  assert.deepEqual({ backend, hash, stderr }, { backend: "wasm", hash: "e3b0c44298fc1c14", stderr: "" });
  assert.match(nativeError, why);
}

test("backendInfo tells what runs", () => {
  const { path, ...info } = backendInfo();
  assert.deepEqual(info, { backend: BACKEND, version });
  assert.ok(fs.existsSync(path));
});

test("it loads in a Node that makes no code from strings", () => {
  const flags = ["--disallow-code-generation-from-strings"];
  const { stdout, stderr } = installation().run(REPORT, { CODEX_PAIR_BACKEND: BACKEND }, flags);
  assert.deepEqual([JSON.parse(stdout).backend, stderr], [BACKEND, ""]);
});

test("a damaged addon falls back to WASM in silence", nativeOnly, () => {
  const { addon, run } = installation();
  assert.equal(JSON.parse(run(REPORT).stdout).backend, "native");
  assertFallsBack(run(REPORT, {}, ["--no-addons"]), /cannot be loaded/);
  const whole = fs.readFileSync(addon);
  for (const content of [
    "",
    "junk",
    whole.subarray(0, 40),
    whole.subarray(0, 9000),
    whole.subarray(0, whole.length >> 1),
  ]) {
    replace(addon, content);
    assertFallsBack(run(REPORT), /cannot be loaded/);
  }
  fs.rmSync(addon);
  assertFallsBack(run(REPORT), /@codex-pair-state\/\S+ is not installed/);
  assert.match(
    run(REPORT, { CODEX_PAIR_DEBUG: "1" }).stderr,
    /^codex-pair-state: using WASM, because [^\n]+\n$/,
  );
  assert.match(run(REPORT, { CODEX_PAIR_BACKEND: "native" }).stderr, /CODEX_PAIR_BACKEND is native, but/);
});

test("an addon for another processor is not used", { skip: nativeOnly.skip || linuxOnly.skip }, () => {
  const { addon, run } = installation();
  const bytes = fs.readFileSync(addon);
  bytes.writeUInt16LE(243, 0x12);
  replace(addon, bytes);
  assertFallsBack(run(REPORT), /cannot be loaded/);
});

test("neither binary of another version is used", nativeOnly, () => {
  const { root, run } = installation();
  const bundle = join(root, "dist", "state.cjs");
  write(bundle, read(bundle).replaceAll(version, "99.0.0"));
  assert.match(
    run(REPORT).stderr,
    /Native: .*it is version .*, and this package is 99\.0\.0.*WASM: .*it is version/,
  );
});

test("neither binary is used by a bundle with another call table", () => {
  const { root, run } = installation();
  const bundle = join(root, "dist", "state.cjs");
  write(bundle, read(bundle).replaceAll(TABLE_HASH, "0123456789abcdef"));
  const refusal = new RegExp(`it is version \\S+${TABLE_HASH}, and this package is \\S+0123456789abcdef`);
  assert.match(run(REPORT, { CODEX_PAIR_BACKEND: BACKEND }).stderr, refusal);
});

test("with neither backend the import works, and the first call names both causes and the cure", () => {
  const { root, addon, run } = installation();
  if (addon) fs.rmSync(dirname(addon), { recursive: true });
  write(join(root, "dist", "state.wasm"), "junk");
  const { stdout, stderr } = run(`import * as state from "./dist/state.mjs";
    try { state.readFailureCount("."); } catch (error) { console.log(state.LOG_FILENAME, error.code, error.message); }`);
  assert.match(stdout, /^log\.jsonl ENOBACKEND .*Native: .*not installed.*WASM: .*state\.wasm.*Reinstall/s);
  assert.equal(stderr, stdout.replace("log.jsonl ENOBACKEND ", ""));
});

test("a mistyped CODEX_PAIR_BACKEND is named", () => {
  assert.match(
    installation().run(REPORT, { CODEX_PAIR_BACKEND: "wasi" }).stderr,
    /must be native or wasm, not "wasi"/,
  );
});

test("/pure needs no addon, whichever backend is asked for", () => {
  const source = 'import { hashConcernBody } from "./dist/pure.mjs"; console.log(hashConcernBody(""));';
  assert.equal(
    installation().run(source, { CODEX_PAIR_BACKEND: "native" }, ["--no-addons"]).stdout,
    "e3b0c44298fc1c14\n",
  );
});

test("a panic is an error that names its call, prints nothing, and the next call works", async (t) => {
  const child = inProcess(
    t,
    async ({ api, version }) => {
      api.backendInfo();
      const [binding] = globalThis[Symbol.for(`codex-pair-state@${version}`)].bindings.values();
      const outcomes = await Promise.allSettled([
        (async () => binding.call("none", []))(),
        binding.callAsync("none", []),
      ]);
      return [...outcomes.map(({ reason }) => reason.message), api.hashConcernBody("")];
    },
    { version },
  );
  const [sync, async, hash] = await child.result();
  for (const message of [sync, async]) assert.match(message, /hit a bug of its own in none/);
  assert.deepEqual([hash, child.output.stderr], ["e3b0c44298fc1c14", ""]);
});

test("a value of the wrong type is refused at the boundary, and the next call works", async (t) => {
  const body = async ({ api, version }) => {
    api.backendInfo();
    const [binding] = globalThis[Symbol.for(`codex-pair-state@${version}`)].bindings.values();
    const calls = [{}, { length: 1 }, [97], () => {}, Symbol(), 1n, 1].flatMap((value) => [
      (async () => binding.call("hash_concern_body", [value]))(),
      binding.callAsync("hash_concern_body", [value]),
    ]);
    const outcomes = await Promise.allSettled(calls);
    return [[...new Set(outcomes.map(({ status }) => status))], api.hashConcernBody("")];
  };
  assert.deepEqual(await inProcess(t, body, { version }).result(), [["rejected"], "e3b0c44298fc1c14"]);
});

test("100,000 calls do not grow memory or leave descriptors open", async (t) => {
  const body = async ({ api, fs, dir }) => {
    api.writeAutoPause(dir, { kind: "quota", reason: "r".repeat(2000) });
    await api.setCachedConcerns(dir, "abcd", { high: ["h".repeat(2000)], med: [], low: [] });
    const round = async () => {
      for (let i = 0; i < 2500; i++) {
        for (let j = 0; j < 9; j++) api.readPauseInfo(dir);
        await api.getCachedConcerns(dir, "abcd");
      }
      globalThis.gc();
      const { rss, heapTotal, heapUsed } = process.memoryUsage();
      const probe = fs.openSync(api.pausePath(dir));
      fs.closeSync(probe);
      return { bytes: rss - heapTotal + heapUsed, probe };
    };
    const rounds = [];
    for (let i = 0; i < 5; i++) rounds.push(await round());
    return rounds;
  };
  const rounds = await inProcess(t, body, { dir: tempDir() }, { flags: ["--expose-gc"] }).result();
  // A leak of each call's result would come to 200 MB.
  assert.ok(rounds[4].bytes - rounds[0].bytes < 15e6, JSON.stringify(rounds));
  assert.ok(rounds[4].probe <= rounds[0].probe + 4, JSON.stringify(rounds));
});

test("a hook on the addon reads no WASM, nor its driver", nativeOnly, () => {
  const { root, run } = installation();
  for (const name of fs.readdirSync(join(root, "dist")))
    if (name.includes("wasm")) fs.rmSync(join(root, "dist", name));
  assert.equal(JSON.parse(run(REPORT).stdout).backend, "native");
  assert.doesNotMatch(read(join(root, "dist", "state.cjs")), /WebAssembly\.|initSync/);
});
