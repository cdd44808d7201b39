// The bytes on disk, which other programs and other releases read.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join, relative } from "node:path";
import { describe, test } from "node:test";
import * as state from "codex-pair-state";
import { filesIn, read, SAVED_FORMS, sha256, tempDir, write } from "../support/files.js";

const undated = (text) => text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, "NOW");
const AT = "2026-12-01T09:00:00.000Z";

test("the files that only the plugin reads have their places", () => {
  assert.deepEqual(
    [state.contextPath, state.includePath, state.ignorePath, state.repetitionsPath].map((path) =>
      path("shop"),
    ),
    ["context.md", "include", "ignore", "state/repetitions.json"].map((name) =>
      join("shop", ".codex-pair", name),
    ),
  );
});

test("every writer puts its documented bytes where its path function says", async () => {
  const dir = tempDir();
  state.setPluginRoot(join(write(join(tempDir(), "package.json"), '{"version":"1.2.3"}'), ".."));
  state.addAck(dir, "abc", { reason: "fine" });
  state.recordReviewFailure(dir, "time\nout");
  state.writeAutoPause(dir, { kind: "quota", reason: "limit", resetHint: "3pm" });
  await state.setCachedConcerns(dir, "0123", { high: ["\ud83d"], med: [], low: [], 2: 1e21 });
  await state.appendLog(dir, { verdict: "none", reason: "é\ud83d" });
  await state.updateRepetitions(dir, "a.ts", ["h"]);

  const expected = [
    [state.cachePathFor(dir, "0123"), "cache/01/23.json", '{"2":1e+21,"high":["\\ud83d"],"med":[],"low":[]}'],
    [state.logPath(dir), "log.jsonl", '{"verdict":"none","reason":"é\\ud83d"}\n'],
    [
      state.ackShardPath(dir, "abc"),
      `state/acks/${sha256("abc")}.json`,
      '{\n  "hash": "abc",\n  "reason": "fine",\n  "ts": "NOW"\n}\n',
    ],
    [
      state.failuresPath(dir),
      "state/failures.json",
      '{"v":1,"consecutive":1,"lastAt":"NOW","lastReason":"time\\nout"}',
    ],
    [
      state.pausePath(dir),
      "state/paused",
      '{"v":1,"kind":"quota","reason":"limit","resetHint":"3pm","pluginVersion":"1.2.3","at":"NOW"}',
    ],
    [
      state.repetitionsShardPath(dir, "a.ts"),
      `state/repetitions/${sha256("a.ts").slice(0, 16)}.json`,
      '{"v":2,"file":"a.ts","entries":[{"hash":"h","count":1,"firstSeenAt":"NOW","lastSeenAt":"NOW"}]}',
    ],
  ];
  assert.deepEqual(
    filesIn(state.pairRoot(dir)),
    expected.map(([, name]) => name),
  );
  for (const [path, name, content] of expected) {
    assert.equal(relative(join(dir, ".codex-pair"), path), join(name));
    assert.equal(undated(read(path)), content);
  }
  assert.ok(Math.abs(Date.parse(state.readPauseInfo(dir).at) - Date.now()) < 60_000);
});

test("an inflight lock is a pid and a line of JSON", () => {
  const dir = tempDir();
  const { lockPath } = state.tryAcquireInflightLock(dir, "a.ts", 1000);
  assert.equal(lockPath, join(dir, ".codex-pair", "state", "inflight", sha256("a.ts").slice(0, 16)));
  const shape =
    /^(\d+)\n\{"domain":"[0-9a-f-]{26}","start":\d+,"thread":\d+,"file":"a\.ts","ttlMs":1000(,"witness":"\w+")?\}\n$/;
  assert.equal(read(lockPath).match(shape)?.[1], `${process.pid}`);
});

test("paths keep the caller's spelling, and suit .map", () => {
  assert.deepEqual(["a/../b", ""].map(state.contextPath), [
    join("b/.codex-pair/context.md"),
    join(".codex-pair/context.md"),
  ]);
  assert.throws(() => state.logPath(undefined), { name: "TypeError", message: /markerDir/ });
});

for (const [form, saved] of Object.entries(SAVED_FORMS)) {
  describe(`state saved ${form}`, () => {
    const put = (path, value) => write(path, saved(`${JSON.stringify(value, null, 2)}\n`));

    test("opens whole", async () => {
      const dir = tempDir();
      const pause = { v: 1, kind: "failures", reason: "déjà 上", at: AT };
      const repetition = { hash: "h", count: 2, firstSeenAt: AT, lastSeenAt: AT };
      put(state.pausePath(dir), pause);
      put(state.failuresPath(dir), { v: 1, consecutive: 2 });
      put(state.acksPath(dir), { old: { reason: "a", ts: AT } });
      put(state.ackShardPath(dir, "new"), { hash: "new", reason: "b", ts: AT });
      put(state.cachePathFor(dir, "abcd"), { high: [], med: ["m"], low: [] });
      put(state.repetitionsShardPath(dir, "a.ts"), { v: 2, file: "a.ts", entries: [repetition] });
      put(join(dir, "package.json"), { version: "3.0.0" });
      state.setPluginRoot(dir);

      assert.deepEqual(state.readPauseInfo(dir), pause);
      assert.equal(state.recordReviewFailure(dir, "again"), 3);
      assert.deepEqual(state.readAcks(dir), { old: { reason: "a", ts: AT }, new: { reason: "b", ts: AT } });
      assert.deepEqual(await state.getCachedConcerns(dir, "abcd"), { high: [], med: ["m"], low: [] });
      assert.deepEqual(state.loadRepetitionsForFile(dir, "a.ts"), new Map([["h", repetition]]));
      assert.equal(state.readPluginVersion(), "3.0.0");
    });

    test("a log reads whole, and takes more lines", async () => {
      const dir = tempDir();
      write(state.logPath(dir), saved('{"n":"上"}\n{"n":2}\n'));
      assert.deepEqual(state.readLog(dir), { entries: [{ n: "上" }, { n: 2 }], damagedLines: 0 });
      await state.appendLog(dir, { n: 3 });
      fs.appendFileSync(state.logPath(dir), '{"n":4}\n');
      assert.deepEqual(state.readLog(dir), {
        entries: [{ n: "上" }, { n: 2 }, { n: 3 }, { n: 4 }],
        damagedLines: 0,
      });
    });
  });
}
