import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import * as state from "codex-pair-state";
import { read, tempDir, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const QUOTA = { kind: "quota", reason: "limit" };

test("the first automatic pause wins, and clearing it clears the count", () => {
  const dir = tempDir();
  assert.deepEqual([state.isPaused(dir), state.readPauseInfo(dir)], [false, null]);
  assert.deepEqual(
    times(3).map(() => state.recordReviewFailure(dir, new Error("x"))),
    [1, 2, 3],
  );
  assert.equal(state.writeAutoPause(dir, QUOTA), true);
  assert.equal(state.writeAutoPause(dir, { kind: "failures", reason: "later" }), false);
  const pause = state.readPauseInfo(dir);
  assert.deepEqual([state.isPaused(dir), pause.reason], [true, "limit"]);

  for (const other of [
    { ...pause, at: "then" },
    { ...pause, kind: "failures" },
    { ...pause, at: new Date(pause.at) },
    {},
  ]) {
    assert.equal(state.clearAutoPause(dir, other), false);
  }
  assert.equal(state.readFailureCount(dir), 3);
  assert.equal(state.clearAutoPause(dir, pause), true);
  assert.deepEqual(
    [state.isPaused(dir), state.readFailureCount(dir), state.clearAutoPause(dir)],
    [false, 0, false],
  );
});

test("a sentinel that we do not understand is manual, and only resume ends it", () => {
  for (const body of [
    "",
    " \n",
    "back on Monday",
    "[]",
    '{"kind":"quota"}',
    '{"kind":"other","reason":"r"}',
  ]) {
    const dir = tempDir();
    write(state.pausePath(dir), body);
    assert.deepEqual(state.readPauseInfo(dir), { manual: true });
    assert.deepEqual([state.clearAutoPause(dir), state.writeAutoPause(dir, QUOTA)], [false, false]);
    state.pauseManually(dir);
    assert.equal(read(state.pausePath(dir)), body);
    assert.deepEqual([state.resume(dir), state.resume(dir), state.isPaused(dir)], [true, false, false]);
  }
});

test("pauseManually replaces an automatic pause, and resume clears the count with or without one", () => {
  const dir = tempDir();
  state.recordReviewFailure(dir, "x");
  assert.deepEqual([state.resume(dir), state.readFailureCount(dir)], [false, 0]);
  state.writeAutoPause(dir, QUOTA);
  state.pauseManually(dir);
  assert.equal(read(state.pausePath(dir)), "");
});

test("a pause that cannot be read is not taken for absent, and cannot be resumed in silence", () => {
  const dir = tempDir();
  write(join(state.pausePath(dir), "mine"), "");
  assert.deepEqual(state.readPauseInfo(dir), { manual: true, unreadable: "EISDIR" });
  assert.throws(() => state.resume(dir), { code: "EISDIR", path: state.pausePath(dir) });
});

test("an odd count reads as the reference module reads it", () => {
  const dir = tempDir();
  for (const [body, count] of [
    ['{"consecutive":2.9}', 2],
    ['{"consecutive":1e2}', 100],
    ['{"consecutive":-1}', 0],
    ['{"consecutive":"2"}', 0],
    ['{"consecutive":2', 0],
    ["", 0],
  ]) {
    write(state.failuresPath(dir), body);
    assert.deepEqual(
      [state.readFailureCount(dir), state.recordReviewFailure(dir, "x")],
      [count, count + 1],
      body,
    );
  }
  state.clearReviewFailures(dir);
  assert.equal(fs.existsSync(state.failuresPath(dir)), false);
});

test("the plugin's version comes from setPluginRoot, else CLAUDE_PLUGIN_ROOT, and is never guessed", async (t) => {
  const [one, two] = ["1.0.0", "2.0.0"].map((version) =>
    join(write(join(tempDir(), "package.json"), `{"version":"${version}"}`), ".."),
  );
  const body = ({ api, url }) => [
    api.readPluginVersion(),
    api.setPluginRoot(new URL(url)) ?? api.readPluginVersion(),
  ];
  const versions = (root) =>
    inProcess(t, body, { url: pathToFileURL(two).href }, { env: { CLAUDE_PLUGIN_ROOT: root } }).result();
  assert.deepEqual(await versions(one), ["1.0.0", "2.0.0"]);
  assert.deepEqual(await versions(""), [null, "2.0.0"]);
});

test("a variable that is empty, negative or no number gives the default", async (t) => {
  const body = ({ api }) => [api.MAX_LOG_BYTES, api.QUOTA_PAUSE_TTL_MS, api.FAILURES_PAUSE_TTL_MS];
  const limits = ([log, quota, failures]) => {
    const env = {
      CODEX_PAIR_MAX_LOG_BYTES: log,
      CODEX_PAIR_QUOTA_PAUSE_TTL_MS: quota,
      CODEX_PAIR_FAILURES_PAUSE_TTL_MS: failures,
    };
    return inProcess(t, body, {}, { env }).result();
  };
  assert.deepEqual(await limits([" ", "6h", "-1"]), [2_000_000, 21_600_000, 86_400_000]);
  assert.deepEqual(await limits(["0", " 1e3 ", "5"]), [0, 1000, 5]);
});

test("findMarkerDir looks at 20 folders, and not above home", async (t) => {
  const dir = tempDir();
  write(state.contextPath(dir), "");
  const below = (depth) => join(dir, ...times(depth).map(() => "d"));
  assert.deepEqual([below(0), below(19), below(20)].map(state.findMarkerDir), [dir, dir, null]);
  const withHome = (home) =>
    inProcess(
      t,
      ({ api, start }) => api.findMarkerDir(start),
      { start: below(3) },
      { env: { HOME: home, USERPROFILE: home } },
    ).result();
  assert.deepEqual([await withHome(dir), await withHome(below(1))], [dir, null]);
});

test("an automatic pause that someone marked as manual is not cleared", () => {
  for (const [manual, cleared] of [
    [true, false],
    ["yes", false],
    [false, true],
    [0, true],
  ]) {
    const dir = tempDir();
    write(state.pausePath(dir), JSON.stringify({ ...QUOTA, manual }));
    assert.deepEqual([state.clearAutoPause(dir), state.isPaused(dir)], [cleared, !cleared]);
  }
});

test("a folder in the count's place does not stop a resume", () => {
  const dir = tempDir();
  write(join(state.failuresPath(dir), "file"), "");
  state.pauseManually(dir);
  assert.deepEqual([state.resume(dir), state.resume(dir)], [true, false]);
});

test("pauseManually is false only where a person has paused already, and then keeps their file", () => {
  const automatic = { v: 1, kind: "quota", reason: "limit" };
  for (const [before, paused] of [
    [undefined, true],
    [JSON.stringify(automatic), true],
    ["", false],
    ["back on Monday", false],
    [JSON.stringify({ ...automatic, manual: true }), false],
  ]) {
    const dir = tempDir();
    if (before !== undefined) write(state.pausePath(dir), before);
    assert.deepEqual([state.pauseManually(dir), state.pauseManually(dir)], [paused, false], before);
    assert.equal(read(state.pausePath(dir)), paused ? "" : before);
  }
});
