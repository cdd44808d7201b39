import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readJson, readJsonLines, readJsonLinesSync, readJsonSync } from "codex-pair-state/fs";
import fc from "fast-check";
import { posixOnly, SAVED_FORMS, tempDir, times, write } from "../support/files.js";

const fileWith = (content) => write(join(tempDir(), "file"), content);
const linesOf = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

for (const [name, read] of Object.entries({
  readJson,
  readJsonSync: async (...args) => readJsonSync(...args),
})) {
  test(`${name} reads a file however it was saved`, async () => {
    for (const form of Object.values(SAVED_FORMS)) {
      assert.deepEqual(await read(fileWith(form('{\n"a": "上"}\n'))), { a: "上" });
    }
    assert.equal(await read(fileWith("null"), { fallback: 1 }), null);
  });

  test(`${name} gives the fallback for a missing, empty or damaged file, and else names the cause`, async () => {
    const dir = tempDir();
    for (const [path, error] of [
      [join(dir, "no", "file"), { code: "ENOENT" }],
      [fileWith(" \n"), { code: "EBADJSON" }],
      [fileWith('{\n"a":,}'), { code: "EBADJSON", line: 2, column: 5 }],
    ]) {
      await assert.rejects(read(path), { ...error, path });
      for (const fallback of [{}, undefined]) assert.equal(await read(path, { fallback }), fallback);
    }
    await assert.rejects(read(dir, { fallback: 1 }), { code: "EISDIR" });
    await assert.rejects(read(fileWith(" ".repeat((16 << 20) + 1)), { fallback: 1 }), { code: "EFBIG" });
    assert.deepEqual(fs.readdirSync(dir), []);
  });

  test(`${name} refuses a link if told to, even one that leads nowhere`, posixOnly, async () => {
    for (const [target, value] of [
      [fileWith("1"), 1],
      ["nowhere", 0],
    ]) {
      const link = join(tempDir(), "link");
      fs.symlinkSync(target, link);
      assert.equal(await read(link, { fallback: 0 }), value);
      await assert.rejects(read(link, { fallback: 0, followSymlinks: false }), { code: "ELOOP" });
    }
  });
}

test("readJsonLines gives the newest entries, with the damage among them", async () => {
  const text = 'torn\n1\n{"a":\n\n[2]\nnull\n';
  const [path, next] = [fileWith(text), text.length];
  assert.deepEqual(await readJsonLines(path), { entries: [1, [2], null], damagedLines: 2, next });
  assert.deepEqual(readJsonLinesSync(path, { limit: 3 }), { entries: [1, [2], null], damagedLines: 1, next });
  assert.deepEqual(readJsonLinesSync(path, { limit: 2 }), { entries: [[2], null], damagedLines: 0, next });
  assert.deepEqual(readJsonLinesSync(path, { limit: 0 }), { entries: [], damagedLines: 0, next });
  assert.deepEqual(readJsonLinesSync(`${path}-not`, { from: 9 }), { entries: [], damagedLines: 0, next: 0 });
  assert.deepEqual(readJsonLinesSync(path, { from: next + 1, limit: 1 }), {
    entries: [1],
    damagedLines: 1,
    next: 7,
  });
  assert.throws(() => readJsonLinesSync(path, { from: -1 }), TypeError);
});

test("a half-written last line is left for the next call", () => {
  const path = fileWith('{"n":1}\n{"n"');
  for (const options of [{}, { limit: 0 }, { limit: 1 }, { from: 0 }]) {
    const entries = options.limit === 0 ? [] : [{ n: 1 }];
    assert.deepEqual(readJsonLinesSync(path, options), { entries, damagedLines: 0, next: 8 });
  }
  fs.appendFileSync(path, ":2}");
  assert.deepEqual(readJsonLinesSync(path, { from: 8 }), { entries: [{ n: 2 }], damagedLines: 0, next: 15 });
});

test("pages give each entry once, however the file was saved and wherever its writer had got to", () => {
  const entry = fc.record({ text: fc.constantFrom("", "上\n", "🛑", "x".repeat(40_000)), n: fc.nat() });
  const form = fc.constantFrom(...Object.values(SAVED_FORMS));
  const property = (entries, save, limit, percent) => {
    const bytes = Buffer.from(save(linesOf(entries)));
    const cut = Math.max(4, Math.floor((bytes.length * percent) / 100));
    const [path, seen] = [fileWith(""), []];
    let from = 0;
    for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) {
      fs.appendFileSync(path, piece);
      for (let page; page?.entries.length !== 0; from = page.next) {
        page = readJsonLinesSync(path, { from, limit });
        assert.ok(page.entries.length <= limit && page.damagedLines === 0);
        seen.push(...page.entries);
      }
    }
    assert.equal(linesOf(seen), linesOf(entries));
    const newest = readJsonLinesSync(path, { limit });
    assert.deepEqual([linesOf(newest.entries), newest.next], [linesOf(entries.slice(-limit)), bytes.length]);
  };
  const inputs = [fc.array(entry, { minLength: 1 }), form, fc.integer({ min: 1, max: 5 }), fc.nat(100)];
  fc.assert(fc.property(...inputs, property), { seed: 1, numRuns: 150 });
});

test(
  "the end of a file over 4 GiB is read without the rest, and an endless line is damage",
  posixOnly,
  () => {
    const [path, start] = [fileWith(""), 5 * 2 ** 30];
    fs.truncateSync(path, start);
    fs.appendFileSync(path, `\n${linesOf(times(3))}`);
    assert.deepEqual(readJsonLinesSync(path, { limit: 2 }), {
      entries: [1, 2],
      damagedLines: 0,
      next: start + 7,
    });
    const page = readJsonLinesSync(path, { from: start - (17 << 20), limit: 1 });
    assert.deepEqual(page, { entries: [0], damagedLines: 1, next: start + 3 });
  },
);
