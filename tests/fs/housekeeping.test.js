// Sweeps, payloads and diagnostics.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { recordDiagnostic, stagePayload, sweepDir, sweepDirSync } from "codex-pair-state/fs";
import { age, filesIn, posixOnly, read, tempDir, times, write } from "../support/files.js";

const MINUTE = 60_000;

/** A folder whose file `n` is `n` and a half minutes old. */
function folderOf(count) {
  const dir = tempDir();
  for (const n of times(count)) age(write(join(dir, `${100 + n}.log`), ""), (n + 0.5) * MINUTE);
  return dir;
}
const visibleIn = (dir) => filesIn(dir).filter((name) => !name.endsWith(".diagnostic"));
const newest = (count) => times(count).map((n) => `${100 + n}.log`);

test("a sweep removes by age and by count, oldest first, and only the files that it is told to", async () => {
  const dir = folderOf(10);
  age(write(join(dir, "keep.txt"), ""), 1e9);
  age(dirname(write(join(dir, "sub.log", "inner.log"), "")), 1e9);
  const suffixes = [".log"];
  assert.deepEqual(await sweepDir(dir, { maxAgeMs: 8 * MINUTE, suffixes }), {
    sampled: true,
    scanned: 10,
    removed: 2,
  });
  assert.deepEqual(sweepDirSync(dir, { maxFiles: 3, maxRemovals: 4, suffixes }), {
    sampled: true,
    scanned: 8,
    removed: 4,
  });
  assert.deepEqual(sweepDirSync(dir, { maxFiles: 0, probability: 0 }), {
    sampled: false,
    scanned: 0,
    removed: 0,
  });
  assert.deepEqual(filesIn(dir), [...newest(4), "keep.txt", "sub.log/inner.log"]);
  assert.deepEqual(await sweepDir(join(dir, "none")), { sampled: true, scanned: 0, removed: 0 });
  assert.throws(() => sweepDirSync(dir, { suffixes: ".log" }), { name: "TypeError", message: /^suffixes/ });
});

test("a name has to match a prefix and a suffix, where both are given", () => {
  const dir = tempDir();
  for (const name of ["a-1.log", "a-2.txt", "b-1.log", "c-a-.log"]) write(join(dir, name), "");
  assert.equal(sweepDirSync(dir, { maxFiles: 0, prefixes: [] }).removed, 0);
  sweepDirSync(dir, { maxFiles: 0, prefixes: ["a-", "b-"], suffixes: [".log"] });
  assert.deepEqual(filesIn(dir), ["a-2.txt", "c-a-.log"]);
  assert.throws(() => sweepDirSync(dir, { prefixes: "a-" }), { name: "TypeError", message: /^prefixes/ });
});

test("a misspelled filter removes nothing", async () => {
  const dir = folderOf(3);
  await assert.rejects(sweepDir(dir, { maxFiles: 0, suffix: ".tmp" }), {
    name: "TypeError",
    message: /suffixes.*'suffix'/,
  });
  assert.deepEqual(filesIn(dir), newest(3));
});

test("bounded sweeps reach every file in one round", () => {
  const dir = folderOf(50);
  for (const _ of times(5))
    assert.equal(sweepDirSync(dir, { maxAgeMs: 45 * MINUTE, maxEntries: 10 }).scanned, 10);
  assert.deepEqual(filesIn(dir), newest(45));
});

test("bounded sweeps come down to the newest maxFiles, however few files each may look at", () => {
  for (const maxEntries of [4, 8, 12]) {
    const dir = folderOf(40);
    for (const _ of times(40)) sweepDirSync(dir, { maxFiles: 8, maxEntries });
    assert.deepEqual(filesIn(dir), newest(8));
  }
});

test("by default a sweep of a large folder removes none of the newest", () => {
  const dir = folderOf(1300);
  assert.equal(sweepDirSync(dir, { maxFiles: 1200 }).removed, 100);
  assert.deepEqual(filesIn(dir), newest(1200).sort());
});

test("a payload is inline up to the limit in bytes, and else a file that can be probed", async () => {
  const dir = join(tempDir(), "payloads");
  const small = await stagePayload("é".repeat(8192), { dir });
  assert.deepEqual(
    [small.mode, small.path, small.bytes, await small.probe(), fs.existsSync(dir)],
    ["inline", null, 16_384, null, false],
  );
  const large = await stagePayload("é".repeat(8193), { dir });
  assert.deepEqual([large.mode, read(large.path), await large.probe()], ["file", large.text, null]);
  fs.truncateSync(large.path, 5);
  assert.equal(await large.probe(), "partial");
  await Promise.all([large.cleanup(), large.cleanup()]);
  assert.deepEqual([await large.probe(), filesIn(dir)], ["missing", []]);
});

test("a payload is private", posixOnly, async () => {
  const { path, cleanup } = await stagePayload("secret", { inlineMaxBytes: 0 });
  assert.deepEqual(
    [path, dirname(path)].map((each) => fs.statSync(each).mode & 0o077),
    [0, 0],
  );
  await cleanup();
});

test("now and then old payloads and diagnostics go, and nobody else's files", async () => {
  const dir = tempDir();
  const stage = () => stagePayload("x", { dir, inlineMaxBytes: 0 });
  await Promise.all(["old", "gone"].map((id) => recordDiagnostic(dir, id, {})));
  fs.rmSync(join(dir, "gone.jsonl"));
  const old = [
    age((await stage()).path, 61 * MINUTE),
    age(join(dir, "old.jsonl"), 8 * 1440 * MINUTE),
    ...["old", "gone"].map((id) => join(dir, `.${id}.jsonl.diagnostic`)),
  ];
  const theirs = ["settings.json", "chat.jsonl", "my.payload"].map((name) =>
    age(write(join(dir, name), ""), 1e10),
  );
  for (let tries = 0; old.some(fs.existsSync); tries++) {
    assert.ok(tries < 1000);
    await Promise.all([stage(), recordDiagnostic(dir, "s", {})]);
  }
  assert.deepEqual(theirs.filter(fs.existsSync), theirs);
});

test("only our own diagnostics count towards the 200 that stay", async () => {
  const dir = tempDir();
  for (const n of times(10)) write(join(dir, `theirs-${n}.jsonl`), "");
  for (const n of times(205)) {
    await recordDiagnostic(dir, `${n}`, {});
    age(join(dir, `${n}.jsonl`), (300 - n) * MINUTE);
  }
  for (let tries = 0; fs.existsSync(join(dir, "4.jsonl")); tries++) {
    assert.ok(tries < 1000);
    await recordDiagnostic(dir, "204", {});
  }
  assert.deepEqual([fs.existsSync(join(dir, "5.jsonl")), visibleIn(dir).length], [true, 210]);
});

test("a file that has a session's name but is not ours is never trimmed", async () => {
  const dir = tempDir();
  const theirs = '"theirs"\n'.repeat(10);
  write(join(dir, "s.jsonl"), theirs);
  for (const n of times(100)) await recordDiagnostic(dir, "s", n, { maxBytes: 96 });
  assert.equal(read(join(dir, "s.jsonl")), `${theirs}0\n1\n2\n`);
  assert.match(read(join(dir, "s+.jsonl")), /^[\d\n]{1,90}98\n99\n$/);
});

test("a session id never becomes a path", async () => {
  const dir = tempDir();
  for (const id of ["../../x", "a\\b:c\0", undefined, "é".repeat(300)])
    await recordDiagnostic(join(dir, "d"), id, {});
  assert.deepEqual(visibleIn(dir), [
    "d/.._.._x.jsonl",
    `d/${"_".repeat(96)}.jsonl`,
    "d/a_b_c_.jsonl",
    "d/unknown.jsonl",
  ]);
});

test("diagnostics stay under their cap, spell out errors, and never throw", async () => {
  const dir = tempDir();
  const entries = () =>
    read(join(dir, "s.jsonl"))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  await recordDiagnostic(dir, "s", { error: new Error("why") });
  assert.equal(entries()[0].error.message, "why");
  await Promise.all(
    [...times(50), '"'.repeat(5000)].map((n) => recordDiagnostic(dir, "s", { n }, { maxBytes: 300 })),
  );
  assert.ok(read(join(dir, "s.jsonl")).length <= 300);
  assert.deepEqual([entries().at(-2), entries().at(-1).truncatedBytes], [{ n: 49 }, 10_008]);
  await Promise.all([
    recordDiagnostic(null, "s", {}),
    recordDiagnostic(dir, "s", 1n),
    recordDiagnostic(join(dir, "s.jsonl"), "s", {}),
  ]);
});

test("a diagnostic keeps what JSON has no form for", async () => {
  const [dir, shared] = [tempDir(), { n: 1n }];
  const error = new Error("outer", { cause: new Error("inner") });
  error.cause.cause = error;
  await recordDiagnostic(dir, "s", {
    error,
    twice: [shared, shared],
    rest: [new Set([1]), new Map([["a", 2]]), Number.NaN],
  });
  const written = JSON.parse(read(join(dir, "s.jsonl")));
  assert.deepEqual([written.error.cause.message, written.error.cause.cause], ["inner", "[Circular]"]);
  assert.deepEqual(written.twice, [{ n: "1" }, { n: "1" }]);
  assert.deepEqual(written.rest, [[1], [["a", 2]], "NaN"]);
});

test("`..` after a linked folder leads where the system says", posixOnly, () => {
  const dir = tempDir();
  fs.mkdirSync(join(dir, "real", "sub"), { recursive: true });
  fs.symlinkSync("real/sub", join(dir, "link"));
  const files = ["real/tmp/junk", "tmp/mine"].map((name) => write(join(dir, name), ""));
  sweepDirSync(`${dir}/link/../tmp/`, { maxFiles: 0 });
  assert.deepEqual(files.map(fs.existsSync), [false, true]);
});
