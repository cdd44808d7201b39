import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { filesIn, linuxOnly, posixOnly, read, tempDir, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const line = (n, size = 2100) => `${JSON.stringify({ n, pad: "x".repeat(size) })}\n`;
const numbers = (dir, query) => state.readLog(dir, query).entries.map(({ n }) => n);

test("overlapping appends land in the order of their calls, with the reason clamped", async () => {
  const dir = tempDir();
  const entry = Object.freeze({ n: 50, reason: "r".repeat(state.MAX_LOG_REASON_BYTES + 7) });
  await Promise.all([...times(50).map((n) => ({ n })), entry].map((each) => state.appendLog(dir, each)));
  assert.deepEqual(numbers(dir), times(51));
  assert.match(state.readLog(dir, { limit: 1 }).entries[0].reason, /^r{3500}…\(7b truncated\)$/);
});

test("an entry is stored as JSON.stringify wrote it, however deep", async () => {
  const dir = tempDir();
  const entry = { b: 1e21, 2: -0.1, s: "\ud83d\u2028", deep: JSON.parse("[".repeat(200) + "]".repeat(200)) };
  await state.appendLog(dir, entry);
  assert.equal(read(state.logPath(dir)), `${JSON.stringify(entry)}\n`);
  assert.deepEqual(state.readLog(dir).entries, [entry]);
});

test("a log over its size keeps its newest 1000 lines, and no blank ones", async () => {
  const dir = tempDir();
  const lines = times(1100).map((n) => line(n));
  write(state.logPath(dir), lines.map((text, n) => (n % 100 ? text : `\n${text}`)).join(""));
  await state.appendLog(dir, { n: "last" });
  assert.ok(read(state.logPath(dir)) === `${lines.slice(1 - state.MAX_LOG_ENTRIES).join("")}{"n":"last"}\n`);
  assert.deepEqual(filesIn(state.pairRoot(dir)), ["log.jsonl"]);
});

test("a log stays as it is while it is small or has few lines", async () => {
  for (const content of [line(0, 10).repeat(5000), `${line(0).repeat(1000)}\n\n`]) {
    const path = write(state.logPath(tempDir()), content);
    await state.rotateLogIfNeeded(path);
    assert.ok(read(path) === content);
  }
});

test("a log anywhere can be rotated, and keeps its mode", posixOnly, async () => {
  for (const path of [state.logPath(tempDir()), join(tempDir(), "other.jsonl")]) {
    fs.chmodSync(write(path, line(0).repeat(1001).trimEnd()), 0o600);
    await state.rotateLogIfNeeded(path);
    assert.ok(read(path) === line(0).repeat(1000));
    assert.equal(fs.statSync(path).mode & 0o777, 0o600);
    assert.equal(filesIn(join(path, "..")).length, 1);
  }
});

test("readLog recovers the entries around a crash, and the next line is not glued on", async () => {
  const dir = tempDir();
  write(
    state.logPath(dir),
    `{"n":1}\n{"n":"to{"n":2}\n${"\0".repeat(5000)}{"n":3}\nnull\n{"n":4}\n{"n":"torn`,
  );
  await state.appendLog(dir, { n: 5 });
  assert.ok(read(state.logPath(dir)).endsWith('"torn\n{"n":5}\n'));
  assert.deepEqual([numbers(dir), state.readLog(dir).damagedLines], [[1, 2, 3, 4, 5], 4]);
});

test("readLog filters by file and by a date in any spelling, then takes the newest", () => {
  const dir = tempDir();
  const stamps = [
    "2026-12-01T09:00:00.000Z",
    "2026-12-01T10:59:59+02:00",
    "Tue, 01 Dec 2026 10:00:00 GMT",
    Date.UTC(2027),
    undefined,
    "2026-01-01T00:00:00.000Z",
    "2020",
  ];
  write(
    state.logPath(dir),
    stamps.map((timestamp, n) => `${JSON.stringify({ n, timestamp, file: `${n % 2}.ts` })}\n`).join(""),
  );
  const since = new Date(stamps[0]);
  assert.deepEqual(numbers(dir, { since }), [0, 2, 3]);
  assert.deepEqual(numbers(dir, { since: since.getTime() + 1 }), [2, 3]);
  assert.deepEqual(numbers(dir, { since, limit: 2, file: "0.ts" }), [0, 2]);
  assert.deepEqual(
    [numbers(dir, { limit: 2 }), numbers(dir, { limit: 0 }), numbers(dir, { since: Infinity })],
    [[5, 6], [], []],
  );
  for (const [name, value] of Object.entries({ limit: -1, since: "2h", file: 1 })) {
    assert.throws(() => state.readLog(dir, { [name]: value }), {
      name: "TypeError",
      message: new RegExp(`^${name}`),
    });
  }
});

test(
  "reading and rotating the end of a 5 GB log takes memory only for what is kept",
  linuxOnly,
  async (t) => {
    const dir = tempDir();
    fs.truncateSync(write(state.logPath(dir), ""), 5e9);
    fs.appendFileSync(
      state.logPath(dir),
      `\n${times(1500)
        .map((n) => line(n, 100))
        .join("")}`,
    );
    const body = async ({ api, dir }) => {
      const before = api.readLog(dir, { limit: 2 }).entries.map(({ n }) => n);
      await api.appendLog(dir, { n: 1500 });
      return { before, peakMb: process.resourceUsage().maxRSS / 1024 };
    };
    const { before, peakMb } = await inProcess(t, body, { dir }).result();
    assert.deepEqual([before, numbers(dir)], [[1498, 1499], times(1501).slice(501)]);
    assert.ok(peakMb < 300, `${peakMb} MB`);
  },
);
