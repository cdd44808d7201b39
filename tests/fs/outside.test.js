// An update keeps what a program that takes no lock saves meanwhile.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import * as api from "codex-pair-state/fs";
import { filesIn, read, tempDir, write } from "../support/files.js";
import { BACKEND } from "../support/processes.js";

const onWasm = { skip: BACKEND !== "wasm" && "the addon makes both calls on one thread" };

/** The value that was read, what the other program saves, what the callback makes, and the result. */
const MERGED = [
  ["other keys", { a: 1, b: 1 }, { a: 2, b: 1, c: 1 }, { a: 1, d: 1 }, { a: 2, c: 1, d: 1 }],
  ["nested keys", { p: { a: 1 } }, { p: { a: 1, b: 1 } }, { p: { a: 2 } }, { p: { a: 2, b: 1 } }],
  ["appends", { l: [1] }, { l: [1, 2] }, { l: [1, 2, 3] }, { l: [1, 2, 2, 3] }],
  ["a new object", {}, { p: { l: [1], deny: [] } }, { p: { l: [2] } }, { p: { l: [1, 2], deny: [] } }],
  ["the same value, saved again", { a: 1, b: 1 }, { b: 1, a: 1 }, { a: 2, b: 1 }, { a: 2, b: 1 }],
];

/** The value that was read, what the other program saves, what the callback makes, and the place that is named. */
const CONFLICTS = [
  [{ p: { n: 1 } }, { p: { n: 2 } }, { p: { n: 2 } }, '"p"."n"'],
  [{}, { n: 1 }, { n: 1 }, '"n"'],
  [{ job: 1 }, {}, {}, '"job"'],
  [{ p: { a: 1 } }, {}, { p: { a: 2 } }, '"p"'],
  [{ l: [1, 2] }, { l: [2] }, { l: [1, 2, 3] }, '"l"'],
  [{ l: [1, 2] }, { l: [1, 2, 3] }, { l: [2, 1] }, '"l"'],
  [1, 2, 2, "the whole value"],
];

for (const name of ["updateJson", "updateJsonSync"]) {
  /** Updates a file with the text `before`, and saves `theirs` over it inside the callback. `null` is no file. */
  function race(before, theirs, ours, options) {
    const path = join(tempDir(), "settings.json");
    const save = (text) => (text === null ? fs.rmSync(path, { force: true }) : write(path, text));
    save(before);
    let calls = 0;
    const update = () => {
      assert.equal(++calls, 1);
      save(theirs);
      return ours;
    };
    return { path, done: (async () => api[name](path, update, options))() };
  }

  describe(name, () => {
    for (const [what, before, theirs, ours, expected] of MERGED) {
      test(`merges ${what}, and returns what the file now has`, async () => {
        const { path, done } = race(JSON.stringify(before), JSON.stringify(theirs), ours);
        assert.deepEqual([await done, JSON.parse(read(path))], [expected, expected]);
      });
    }

    test("writes nothing where both changed one value, even to the same thing", async () => {
      for (const [before, theirs, ours, place] of CONFLICTS) {
        const { path, done } = race(JSON.stringify(before), JSON.stringify(theirs), ours);
        await assert.rejects(done, {
          code: "ECOMPROMISED",
          path,
          message: new RegExp(`changed ${place} too`),
        });
        assert.deepEqual([JSON.parse(read(path)), filesIn(dirname(path))], [theirs, ["settings.json"]]);
      }
    });

    test("keeps the other program's comments, layout and digits", async () => {
      const theirs = '{\n\t"n": 1, // new\n\t"id": 12345678901234567891\n}';
      const { path, done } = race('{"n":1}', theirs, { n: 2 });
      await done;
      assert.equal(read(path), theirs.replace("1,", "2,"));
    });

    test("merges with a file that appears, or is repaired, in place of initial", async () => {
      for (const before of [null, "", "{"]) {
        const { path, done } = race(before, '{"a":1}', { b: 1 }, { initial: {}, onCorrupt: "reset" });
        await done;
        assert.deepEqual([read(path), filesIn(dirname(path))], ['{"a":1,"b":1}', ["settings.json"]]);
      }
    });

    test("leaves alone a file that was removed, emptied or broken meanwhile", async () => {
      for (const theirs of [null, "", '{"a":']) {
        const { path, done } = race('{"a":1}', theirs, { a: 2 }, { onCorrupt: "reset" });
        await assert.rejects(done, { code: "ECOMPROMISED" });
        assert.deepEqual(
          filesIn(dirname(path)).map(() => read(path)),
          theirs === null ? [] : [theirs],
        );
      }
    });
  });
}

test("no turn of the event loop lies between the last look at the file and the rename", onWasm, async (t) => {
  const { stat } = fs;
  t.after(() => Object.assign(fs, { stat }));
  let saves = 0;
  // The other program saves while the answer to the first async stat of the file is on its way, then the second, …
  for (let chosen = 1; saves === chosen - 1; chosen++) {
    const path = write(join(tempDir(), "settings.json"), "{}");
    let looks = 0;
    fs.stat = (file, done) =>
      stat(file, (...answer) => {
        if (file === path && ++looks === chosen) write(path, `{"theirs":${++saves}}`);
        done(...answer);
      });
    await api.updateJson(path, (settings) => {
      settings.ours = true;
    });
    assert.deepEqual(JSON.parse(read(path)), { ...(looks >= chosen && { theirs: chosen }), ours: true });
  }
  assert.ok(saves > 0);
});
