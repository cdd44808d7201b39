// Links, pipes, huge files and wrong arguments where state should be.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, filesIn, posixOnly, read, tempDir, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const NONE = { high: [], med: [], low: [] };

async function readAndClear(dir) {
  for (const name of [
    "isPaused",
    "readPauseInfo",
    "readFailureCount",
    "readAcks",
    "listInflight",
    "readStatus",
  ])
    state[name](dir);
  state.loadRepetitionsForFile(dir, "a.ts");
  await state.getCachedConcerns(dir, "abcd");
  for (const name of [
    "clearAutoPause",
    "clearReviewFailures",
    "sweepInflight",
    "evictCacheOldest",
    "sweepStaleRepetitions",
  ]) {
    await state[name](dir);
  }
  state.releaseInflightLock(state.inflightLockPath(dir, "a.ts"));
  await state.rotateLogIfNeeded(state.logPath(dir));
}

async function writeEverything(dir) {
  state.recordReviewFailure(dir, "x");
  state.writeAutoPause(dir, { kind: "quota", reason: "x" });
  state.tryAcquireInflightLock(dir, "a.ts", 1000);
  await state.setCachedConcerns(dir, "abcd", NONE);
  await state.appendLog(dir, { n: 1 });
  await state.updateRepetitions(dir, "a.ts", ["h"]);
  await state.saveRepetitionsForFile(dir, "a.ts", new Map());
  const loud = [
    () => state.addAck(dir, "h", { reason: "x" }),
    () => state.removeAck(dir, "h"),
    () => state.pauseManually(dir),
    () => state.resume(dir),
  ];
  for (const call of loud) await (async () => call())().catch((error) => assert.equal(error.code, "ELOOP"));
}

test("reading, clearing and releasing never create .codex-pair", async () => {
  const dir = tempDir();
  await readAndClear(dir);
  assert.deepEqual(
    [state.resume(dir), state.removeAck(dir, "h"), state.readLog(dir).entries],
    [false, false, []],
  );
  assert.deepEqual(fs.readdirSync(dir), []);
});

test(
  "nothing is written or deleted through a link, wherever below .codex-pair it is",
  posixOnly,
  async () => {
    const template = tempDir();
    await writeEverything(template);
    state.addAck(template, "h", { reason: "x" });
    state.recordReviewFailure(template, "x");
    state.writeAutoPause(template, { kind: "quota", reason: "x" });
    write(state.acksPath(template), '{"h":{}}');
    write(state.logPath(template), `${"x".repeat(2100)}\n`.repeat(1100));
    for (const n of times(60)) write(state.cachePathFor(template, `ab${n}`), "{}");
    write(
      join(state.stateRoot(template), "locks", "log.1.00000001-00000002-00000003.1.1.1.00000001", "0"),
      "",
    );

    const places = fs
      .readdirSync(state.pairRoot(template), { recursive: true })
      .filter((name) => !/ab.\d+\.json/.test(name));
    for (const place of places) {
      const [dir, outside] = [tempDir(), tempDir()];
      fs.cpSync(template, dir, { recursive: true });
      const link = join(state.pairRoot(dir), place);
      fs.renameSync(link, join(outside, "target"));
      fs.symlinkSync(join(outside, "target"), link);
      const snapshot = () => filesIn(outside).map((name) => [name, read(join(outside, name))]);
      for (const name of filesIn(outside)) age(join(outside, name), 2 * state.REPETITIONS_TTL_MS);
      const before = snapshot();
      await readAndClear(dir);
      await writeEverything(dir);
      assert.ok(JSON.stringify(snapshot()) === JSON.stringify(before), place);
    }
  },
);

test(".codex-pair itself may be a link", posixOnly, async () => {
  const [dir, elsewhere] = [tempDir(), tempDir()];
  fs.symlinkSync(elsewhere, state.pairRoot(dir));
  await state.appendLog(dir, { n: 1 });
  state.pauseManually(dir);
  assert.deepEqual(filesIn(elsewhere), ["log.jsonl", "state/paused"]);
});

test("a pipe or a device in a file's place hangs nothing", posixOnly, async () => {
  for (const make of [
    (path) => execFileSync("mkfifo", [path]),
    (path) => fs.symlinkSync("/dev/zero", path),
  ]) {
    const dir = tempDir();
    const plain = [state.pausePath, state.failuresPath, state.acksPath, state.logPath].map((path) =>
      path(dir),
    );
    const keyed = [
      state.ackShardPath(dir, "h"),
      state.cachePathFor(dir, "abcd"),
      state.inflightLockPath(dir, "a.ts"),
      state.repetitionsShardPath(dir, "a.ts"),
    ];
    for (const path of [...plain, ...keyed]) {
      fs.mkdirSync(dirname(path), { recursive: true });
      make(path);
    }
    assert.deepEqual(
      [state.readPauseInfo(dir), state.readFailureCount(dir), state.readAcks(dir)],
      [{ manual: true }, 0, {}],
    );
    assert.throws(() => state.readLog(dir), { code: "EINVAL", message: /a pipe or a device/ });
    await readAndClear(dir);
    await writeEverything(dir);
  }
});

test("a state file past 16 MiB, or nested past 128, is damaged", () => {
  const dir = tempDir();
  const countWith = (extra) =>
    write(state.failuresPath(dir), `{"consecutive":2,"extra":${extra}}`) && state.readFailureCount(dir);
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  assert.deepEqual([nested(127), nested(128), nested(1e6)].map(countWith), [2, 0, 0]);
  assert.deepEqual(
    [100, 0].map((less) => countWith(`"${"x".repeat(2 ** 24 - less)}"`)),
    [2, 0],
  );
});

test("a wrong folder throws only where the reference module throws", async () => {
  for (const dir of [undefined, 7]) {
    const reads = [
      state.isPaused(dir),
      state.readPauseInfo(dir),
      state.readFailureCount(dir),
      state.readAcks(dir),
    ];
    assert.deepEqual(reads, [false, null, 0, {}]);
    const writes = [
      state.recordReviewFailure(dir, "x"),
      state.writeAutoPause(dir, { kind: "quota" }),
      state.clearAutoPause(dir),
    ];
    assert.deepEqual(writes, [1, false, false]);
    state.clearReviewFailures(dir);
    await Promise.all([state.evictCacheOldest(dir), state.rotateLogIfNeeded(dir)]);
    assert.throws(() => state.tryAcquireInflightLock(dir, "a.ts", 1), TypeError);
    await assert.rejects(state.appendLog(dir, {}), TypeError);
    await assert.rejects(state.getCachedConcerns(dir, "abcd"), TypeError);
  }
});

test(
  "a hidden error is one line on stderr under CODEX_PAIR_DEBUG=1, as text, and silent otherwise",
  posixOnly,
  async (t) => {
    const dir = join(tempDir(), "a\u001b[31m\nb");
    fs.mkdirSync(state.logPath(dir), { recursive: true });
    const body = async ({ api, dir }) => {
      await api.appendLog(dir, { n: 1 });
      await api.appendLog(dir, { n: 1n });
    };
    const [loud, quiet] = ["1", ""].map((CODEX_PAIR_DEBUG) =>
      inProcess(t, body, { dir }, { env: { CODEX_PAIR_DEBUG } }),
    );
    await Promise.all([loud.result(), quiet.result()]);
    assert.match(
      loud.output.stderr,
      /^codex-pair-state: EISDIR: .*a\\u001b\[31m\\u000ab.*\ncodex-pair-state: .*BigInt.*\n$/,
    );
    assert.deepEqual([loud.output.stdout, quiet.output], ["", { stdout: "", stderr: "" }]);
  },
);

test(
  "a project that its user cannot write to still reads, and says that it cannot be written",
  posixOnly,
  async (t) => {
    const dir = fs.mkdtempSync("/tmp/codex-pair-state-test-");
    t.after(() => execFileSync("sh", ["-c", 'chmod -R u+rwx "$0" && rm -r "$0"', dir]));
    state.recordReviewFailure(dir, "x");
    state.writeAutoPause(dir, { kind: "quota", reason: "x" });
    execFileSync("chmod", ["-R", "a+rX,a-w", dir]);
    const body = ({ api, dir }) => {
      api.backendInfo();
      if (process.geteuid() === 0) process.seteuid(65534);
      const { pause, failures } = api.readStatus(dir);
      const quiet = [
        pause.kind,
        failures,
        api.clearAutoPause(dir),
        api.tryAcquireInflightLock(dir, "a.ts", 1).reason,
      ];
      try {
        return api.resume(dir);
      } catch (error) {
        return [...quiet, error.code];
      }
    };
    assert.deepEqual(await inProcess(t, body, { dir }).result(), ["quota", 1, false, "error", "EACCES"]);
  },
);

test("a private file stays private when it is rewritten", posixOnly, async () => {
  const dir = tempDir();
  const files = [
    write(state.logPath(dir), Buffer.from("\ufeff{}\r\n", "utf16le")),
    write(state.acksPath(dir), '{"a":{}}'),
  ];
  for (const file of files) fs.chmodSync(file, 0o600);
  await state.appendLog(dir, {});
  state.removeAck(dir, "a");
  assert.deepEqual(files.map(read), ["{}\r\n{}\n", "{}\n"]);
  for (const file of files) assert.equal(fs.statSync(file).mode & 0o777, 0o600);
});
