// Acknowledgements, the cache and repetition counts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, filesIn, read, tempDir, times, write } from "../support/files.js";

const NONE = { high: [], med: [], low: [] };

test("a shard beats the legacy file, and a damaged one hides no other", () => {
  const dir = tempDir();
  write(state.acksPath(dir), '{"a":{"reason":"old","ts":"t"},"b":{"reason":"old","ts":"t"}}');
  for (const hash of ["a", "__proto__", "\ud83d", "../../x"]) state.addAck(dir, hash, { reason: "new" });
  write(state.ackShardPath(dir, "torn"), '{"hash":"torn"');
  const reasons = Object.entries(state.readAcks(dir)).map(([hash, { reason }]) => `${hash} ${reason}`);
  assert.deepEqual(reasons.sort(), ["../../x new", "__proto__ new", "a new", "b old", "\ud83d new"]);
  assert.equal(state.readStatus(dir).acks, 5);
});

test("removeAck takes it from the shard and from the legacy file", () => {
  const dir = tempDir();
  write(state.acksPath(dir), '{"a":{"reason":"old"},"b":{"n":12345678901234567890}}');
  state.addAck(dir, "a", { reason: "new" });
  assert.deepEqual([state.removeAck(dir, "a"), state.removeAck(dir, "a")], [true, false]);
  assert.equal(read(state.acksPath(dir)), '{\n  "b": {\n    "n": 12345678901234567890\n  }\n}\n');
  assert.deepEqual(filesIn(state.stateRoot(dir)), ["acks.json"]);
  assert.throws(() => state.removeAck(dir, 1), { name: "TypeError", message: /^hash/ });
});

test("addAck throws Node's kind of error where it cannot write", () => {
  const dir = tempDir();
  write(state.stateRoot(dir), "a file");
  assert.throws(() => state.addAck(dir, "a", { reason: "r" }), {
    code: "ENOTDIR",
    path: state.stateRoot(dir),
  });
});

test("a cache entry lasts ten minutes, and needs its three lists", async () => {
  const dir = tempDir();
  await state.setCachedConcerns(dir, "abcd", { ...NONE, durationMs: 5 });
  age(state.cachePathFor(dir, "abcd"), state.CACHE_TTL_MS - 10_000);
  assert.deepEqual(await state.getCachedConcerns(dir, "abcd"), { ...NONE, durationMs: 5 });
  age(state.cachePathFor(dir, "abcd"), state.CACHE_TTL_MS + 10_000);
  assert.equal(await state.getCachedConcerns(dir, "abcd"), null);
  await state.setCachedConcerns(dir, "abcd", { high: [], med: [] });
  assert.equal(await state.getCachedConcerns(dir, "abcd"), null);
});

test("the cache keeps its newest entries, and no empty folders for long", async () => {
  const dir = tempDir();
  const keys = times(60).map((n) => `${n + 10}key`);
  for (const [n, key] of keys.entries()) age(write(state.cachePathFor(dir, key), "{}"), (n + 1) * 1000);
  await state.setCachedConcerns(dir, "00new", NONE);
  await state.evictCacheOldest(dir);
  const kept = ["00", ...keys.slice(0, state.CACHE_MAX_ENTRIES - 1).map((key) => key.slice(0, 2))];
  assert.deepEqual(fs.readdirSync(state.cacheRoot(dir)).sort(), kept);
  assert.equal(state.readStatus(dir).cacheEntries, state.CACHE_MAX_ENTRIES);
});

test("a key that looks like a path stays in the cache, and still works", async () => {
  const dir = tempDir();
  const keys = ["..../package", "../../x", "ab/../../../x", "..", "", "ab\\..\\..\\x"];
  for (const key of keys) {
    await state.setCachedConcerns(dir, key, { ...NONE, key });
    assert.equal((await state.getCachedConcerns(dir, key)).key, key);
    assert.equal(JSON.parse(read(state.cachePathFor(dir, key))).key, key);
  }
  assert.equal(
    filesIn(dir).filter((name) => /^\.codex-pair\/cache\/\w\w\/\w{62}\.json$/.test(name)).length,
    keys.length,
  );
});

test("a concern blocks at its third review in a row, and starts again once it was missing", async () => {
  const dir = tempDir();
  const review = (...hashes) => state.updateRepetitions(dir, "a.ts", hashes);
  assert.deepEqual([await review("x", "y", "x"), await review("y", "x")], [[], []]);
  const blocking = [{ file: "a.ts", hash: "y", count: state.REPETITION_BLOCKING_THRESHOLD }];
  assert.deepEqual(await review("z", "y"), blocking);
  assert.deepEqual(state.getBlockingFromShard(dir, "a.ts", new Set(["x", "y", "z"])), blocking);
  await review("x", "y");
  const counts = [...state.loadRepetitionsForFile(dir, "a.ts").values()].map(
    ({ hash, count }) => `${hash}${count}`,
  );
  assert.deepEqual(counts, ["y4", "x1"]);
});

test("saved repetitions load again, without the entries that make no sense", async () => {
  const dir = tempDir();
  const good = { hash: "a", count: 2, firstSeenAt: "then", lastSeenAt: "now" };
  await state.saveRepetitionsForFile(
    dir,
    "a.ts",
    new Map([good, { hash: "b", count: 0 }, { count: 1 }, null].entries()),
  );
  assert.deepEqual(state.loadRepetitionsForFile(dir, "a.ts"), new Map([["a", good]]));
  write(state.repetitionsShardPath(dir, "a.ts"), JSON.stringify({ v: 1, entries: [good] }));
  assert.equal(state.loadRepetitionsForFile(dir, "a.ts").size, 0);
});

test("a shard goes after 30 days", async () => {
  const dir = tempDir();
  for (const file of ["old", "new"]) await state.updateRepetitions(dir, file, ["h"]);
  age(state.repetitionsShardPath(dir, "old"), state.REPETITIONS_TTL_MS + 60_000);
  age(state.repetitionsShardPath(dir, "new"), state.REPETITIONS_TTL_MS - 60_000);
  await state.sweepStaleRepetitions(dir);
  assert.deepEqual(
    ["old", "new"].map((file) => state.loadRepetitionsForFile(dir, file).size),
    [0, 1],
  );
});

test("removeAck takes a shard's copies too", () => {
  const dir = tempDir();
  for (const hash of ["a", "b"]) state.addAck(dir, hash, { reason: "known" });
  write(join(state.acksRoot(dir), "a copy.json"), read(state.ackShardPath(dir, "a")));
  assert.deepEqual([state.removeAck(dir, "a"), Object.keys(state.readAcks(dir))], [true, ["b"]]);
});
