import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { appendLineSync, readJsonLines, readJsonLinesSync } from "codex-pair-state/fs";
import fc from "fast-check";
import { fileWith, linuxOnly, posixOnly, SAVED_FORMS, tempDir, times, write } from "../support/files.js";

const linesOf = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
const span = (first, last) => times(last - first + 1).map((n) => first + n);

/** Puts another file in the place of `path`, as an editor or a rotation does. */
const replace = (path, content) => fs.renameSync(write(`${path}.new`, content), path);

/** A page without its opaque `next`. */
function pageOf(path, options) {
  const { next, ...page } = readJsonLinesSync(path, options);
  assert.match(next, /^[\w.]{1,128}$/);
  return page;
}
const page = (entries, damagedLines, offset, restarted = false) => ({
  entries,
  damagedLines,
  offset,
  restarted,
});

/** A function that gives what is new in `path`, and whether that is from the start again. */
function follow(path, limit) {
  let from = 0;
  return () => {
    const { entries, next, restarted } = readJsonLinesSync(path, { from, limit });
    from = next;
    return [entries, restarted];
  };
}

test("it gives the newest entries, with the damage among them", async () => {
  const text = 'torn\n1\n{"a":\n\n[2]\nnull\n';
  const [path, end] = [fileWith(text), text.length];
  assert.deepEqual(await readJsonLines(path), readJsonLinesSync(path));
  assert.deepEqual(pageOf(path), page([1, [2], null], 2, end));
  assert.deepEqual(pageOf(path, { limit: 3 }), page([1, [2], null], 1, end));
  assert.deepEqual(pageOf(path, { limit: 2 }), page([[2], null], 0, end));
  assert.deepEqual(pageOf(path, { limit: 0 }), page([], 0, end));
  assert.deepEqual(pageOf(path, { from: 7, limit: 1 }), page([[2]], 1, 18));
  assert.deepEqual(pageOf(path, { from: end + 1, limit: 1 }), page([1], 1, 7, true));
  assert.deepEqual(pageOf(`${path}-not`, { from: 9 }), page([], 0, 9));
  for (const from of [-1, 1.5, null, "", "soon", "1.2.3.4", "1.2.0000000000."])
    assert.throws(() => readJsonLinesSync(path, { from }), { name: "TypeError", message: /from must be/ });
});

test("damaged lines never join to make an entry", () => {
  assert.deepEqual(pageOf(fileWith('[1\n2]\n3,4\n"\0"\n')), page([], 4, 14));
});

test("a half-written last line is left for the next call", () => {
  const path = fileWith('{"n":1}\n{"n"');
  const cursors = [{}, { limit: 0 }, { limit: 1 }, { from: 0 }].map((options) => {
    assert.deepEqual(pageOf(path, options), page(options.limit === 0 ? [] : [{ n: 1 }], 0, 8));
    return readJsonLinesSync(path, options).next;
  });
  fs.appendFileSync(path, ":2}");
  for (const from of [8, ...cursors]) assert.deepEqual(pageOf(path, { from }), page([{ n: 2 }], 0, 15));
  const { next } = readJsonLinesSync(path);
  fs.appendFileSync(path, "\n3\n");
  assert.deepEqual(pageOf(path, { from: next }), page([3], 0, 18));
});

test("pages give each entry once, however the file was saved and wherever its writer had got to", () => {
  const entry = fc.record({ text: fc.constantFrom("", "上\n", "🛑", "x".repeat(150_000)), n: fc.nat() });
  const form = fc.constantFrom(...Object.values(SAVED_FORMS));
  const property = (entries, save, limit, percent) => {
    const bytes = Buffer.from(save(linesOf(entries)));
    const cut = Math.floor((bytes.length * percent) / 100);
    const [path, seen] = [fileWith(""), []];
    let from = 0;
    for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) {
      fs.appendFileSync(path, piece);
      for (let page; page?.entries.length !== 0; from = page.next) {
        page = readJsonLinesSync(path, { from, limit });
        assert.ok(page.entries.length <= limit && page.damagedLines === 0 && !page.restarted);
        seen.push(...page.entries);
      }
    }
    assert.equal(linesOf(seen), linesOf(entries));
    const newest = readJsonLinesSync(path, { limit });
    assert.deepEqual([linesOf(newest.entries), newest.next], [linesOf(entries.slice(-limit)), from]);
    assert.equal(newest.offset, bytes.length);
  };
  const inputs = [fc.array(entry, { minLength: 1 }), form, fc.integer({ min: 1, max: 5 }), fc.nat(100)];
  fc.assert(fc.property(...inputs, property), { seed: 1, numRuns: 150 });
});

test("a UTF-16 file may go on in UTF-8", () => {
  const path = fileWith(SAVED_FORMS["in UTF-16"](linesOf([{ n: "上" }])));
  const fresh = follow(path);
  fresh();
  for (const n of ["é", 3]) {
    fs.appendFileSync(path, linesOf([{ n }]));
    assert.deepEqual(fresh(), [[{ n }], false]);
  }
  assert.deepEqual(readJsonLinesSync(path, { limit: 3 }).entries, [{ n: "上" }, { n: "é" }, { n: 3 }]);
});

test("it goes on after the entries that it gave, wherever they now stand, or says that it restarted", () => {
  const FROM_THE_START = Symbol();
  for (const [what, before, after, expected] of [
    ["saved again", span(1, 20), span(1, 21), [21]],
    ["trimmed at the start", span(1, 20), span(5, 40), span(21, 40)],
    ["trimmed to two lines", span(1, 20), span(19, 22), [21, 22]],
    ["trimmed at the end", span(1, 20), [...span(1, 15), 21], [21]],
    ["trimmed at both ends", span(1, 20), [...span(7, 18), 21], [21]],
    ["without an old line", span(1, 20), [1, ...span(3, 21)], [21]],
    ["without a recent line", span(1, 20), [...span(1, 17), 19, 20, 21], [21]],
    ["replaced by a longer one", span(1, 3), span(4, 8), FROM_THE_START],
    ["replaced by one of its size", span(1, 3), span(4, 6), FROM_THE_START],
    ["replaced, but for its header", [0, 1, 2], [0, 3, 4, 5], FROM_THE_START],
    ["replaced, but for a common line", [1, 2, 0], [3, 4, 0, 5], FROM_THE_START],
    ["replaced, but for two common lines", span(1, 20), [31, 13, 14, 32], FROM_THE_START],
    ["with a recent line edited", span(1, 20), [...span(1, 17), 99, 19, 20], FROM_THE_START],
    ["with recent lines swapped", span(1, 20), [...span(1, 18), 20, 19], FROM_THE_START],
    ["with a line put first", span(1, 20), span(0, 20), FROM_THE_START],
    ["summed up", span(1, 20), [0, 18, 19, 20, 21], FROM_THE_START],
    [
      "trimmed where its lines repeat",
      [9, ...times(20).map((n) => n % 2)],
      times(30).map((n) => n % 2),
      FROM_THE_START,
    ],
  ]) {
    for (const rewrite of [write, replace]) {
      const path = fileWith(linesOf(before));
      const fresh = follow(path);
      fresh();
      rewrite(path, linesOf(after));
      assert.deepEqual(fresh(), expected === FROM_THE_START ? [after, true] : [expected, false], what);
      assert.deepEqual(fresh(), [[], false], what);
    }
  }
});

test("a file that is away or empty for a while keeps its place", () => {
  for (const hide of [fs.rmSync, (path) => write(path, ""), (path) => write(path, '{"torn')]) {
    const path = fileWith(linesOf([1, 2, 3]));
    const { next, offset } = readJsonLinesSync(path, { limit: 0 });
    hide(path);
    assert.deepEqual(readJsonLinesSync(path, { from: next }), { ...page([], 0, offset), next });
    write(path, linesOf([1, 2, 3, 4]));
    assert.deepEqual(pageOf(path, { from: next }), page([4], 0, 8));
  }
});

test("identical lines are each given once, until the file is replaced", () => {
  const path = fileWith("");
  const fresh = follow(path);
  for (const count of [1, 20, 3]) {
    fs.appendFileSync(path, "7\n".repeat(count));
    assert.deepEqual(fresh(), [Array(count).fill(7), false]);
  }
  replace(path, "7\n".repeat(30));
  assert.deepEqual(fresh(), [Array(30).fill(7), true]);
});

test("following a log that appendLine caps gives each line once", () => {
  const path = fileWith("");
  const [fresh, seen] = [follow(path), []];
  for (const n of times(300)) {
    appendLineSync(path, `${n}`, { maxBytes: 120 });
    if (n % 5 === 4) seen.push(...fresh()[0]);
  }
  assert.deepEqual(seen, times(300));
});

test("whatever happens to a file of distinct lines, none is skipped, and none repeats without restarted", () => {
  const kind = fc.constantFrom(
    "append",
    "append",
    "trim start",
    "trim end",
    "drop",
    "remove",
    "away",
    "replace",
  );
  const step = fc.record({
    kind,
    count: fc.integer({ min: 1, max: 14 }),
    inPlace: fc.boolean(),
    looks: fc.boolean(),
  });
  const placed = { afterChange: 0, restarts: 0 };
  const property = (steps, save) => {
    const path = join(tempDir(), "file");
    const [fresh, given] = [follow(path), new Set()];
    let [lines, last, hasMoved] = [[], 0, false];
    for (const { kind, count, inPlace, looks } of steps) {
      const added = () => times(count).map(() => ++last);
      if (kind === "append") lines = [...lines, ...added()];
      else if (kind === "trim start") lines = lines.slice(count);
      else if (kind === "trim end") lines = lines.slice(0, -count);
      else if (kind === "drop") lines = lines.toSpliced(-count, 1);
      else if (kind === "replace") lines = added();
      else if (kind === "remove") lines = [];
      const isThere = kind !== "remove" && kind !== "away";
      if (isThere) (inPlace ? write : replace)(path, save(linesOf(lines.map((n) => ({ n })))));
      else fs.rmSync(path, { force: true });
      hasMoved ||= kind !== "append";
      if (!looks) continue;

      const [entries, restarted] = fresh();
      const present = isThere ? lines : [];
      const expected = restarted ? present : present.filter((n) => !given.has(n));
      assert.deepEqual(
        entries.map(({ n }) => n),
        expected,
      );
      if (restarted) placed.restarts++;
      else if (hasMoved && present.some((n) => given.has(n))) placed.afterChange++;
      for (const n of expected) given.add(n);
      hasMoved = false;
    }
  };
  const inputs = [
    fc.array(step, { maxLength: 30, size: "max" }),
    fc.constantFrom(...Object.values(SAVED_FORMS)),
  ];
  fc.assert(fc.property(...inputs, property), { seed: 1, numRuns: 300 });
  // A reader that always restarted would pass too.
  assert.ok(placed.afterChange > 100 && placed.restarts > 100, JSON.stringify(placed));
});

test("one call gives a backlog of any size", () => {
  const path = fileWith("");
  const padding = " ".repeat(4 << 20);
  for (const n of times(34)) fs.appendFileSync(path, `[${n}${padding}]\n`);
  assert.deepEqual(follow(path)(), [times(34).map((n) => [n]), false]);
});

test("many async reads keep few files open, and none afterwards", linuxOnly, async () => {
  const path = fileWith(linesOf(times(5)));
  const openFiles = () => fs.readdirSync("/proc/self/fd").length;
  await readJsonLines(path);
  const before = openFiles();
  const counts = await Promise.all(times(100).map(() => readJsonLines(path).then(openFiles)));
  assert.ok(Math.max(...counts) <= before + 8 && openFiles() === before, `${before}: ${counts}`);
});

test(
  "the end of a file over 4 GiB is read without the rest, and an endless line is damage",
  posixOnly,
  () => {
    const [path, start] = [fileWith(""), 5 * 2 ** 30];
    fs.truncateSync(path, start);
    fs.appendFileSync(path, `\n${linesOf(times(3))}`);
    assert.deepEqual(pageOf(path, { limit: 2 }), page([1, 2], 0, start + 7));
    assert.deepEqual(pageOf(path, { from: start - (17 << 20), limit: 1 }), page([0], 1, start + 3));
  },
);
