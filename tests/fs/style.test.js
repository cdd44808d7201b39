// What `updateJson` keeps of the text that it changes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { updateJsonSync } from "codex-pair-state/fs";
import fc from "fast-check";
import { read, tempDir, write } from "../support/files.js";

const path = join(tempDir(), "file.json");

function updated(text, update) {
  updateJsonSync(write(path, text), update);
  return read(path);
}

const set = (key, value) => (object) => ({ ...object, [key]: value });
const [A, B] = ["1234567890123456789", "1234567890123456790"];

/** What is kept, the text before, the change, and the text after. */
const CASES = [
  ["long numbers that shift", `[1,${A},${B}]`, (v) => v.slice(1), `[${A},${B}]`],
  [
    "a long number in a changed item",
    `[{"id":1},{"id":${A}}]`,
    (v) => [{ ...v[1], n: 1 }],
    `[{"id":${A},"n":1}]`,
  ],
  ["a long number under a new key", `{"a":${A}}`, (v) => ({ b: v.a }), `{"b":${A}}`],
  ["a number beyond a double", '{"a":1e400,"n":1}', set("n", 2), '{"a":1e400,"n":2}'],
  ["spellings that move", '["\\u00e9", 1.0]', (v) => v.reverse(), '[1.0, "\\u00e9"]'],
  ["spaces on one line", '{ "a": 1 }', set("b", [2]), '{ "a": 1, "b": [2] }'],
  ["lines without indentation", '{\n"a": 1\n}', set("b", 2), '{\n"a": 1,\n"b": 2\n}'],
  ["a list on one line", '{\n\t"a": [1, 2]\n}', set("a", [1, 2, 3]), '{\n\t"a": [1, 2, 3]\n}'],
  ["blank lines", "[\r\n 1,\r\n\r\n 2\r\n]", (v) => [...v, 3], "[\r\n 1,\r\n\r\n 2,\r\n 3\r\n]"],
  ["the indentation in a list that fills", '{\n "a": []\n}', set("a", [1]), '{\n "a": [\n  1\n ]\n}'],
  ["the caller's order of keys", '{"b":1,"a":2}', ({ a, b }) => ({ a, b }), '{"a":2,"b":1}'],
  ["the file's order of integer keys", '{"9":1,"b":1,"2":1}', set(5, 0), '{"9":1,"b":1,"2":1,"5":0}'],
];

for (const [what, before, change, after] of CASES) {
  test(`it keeps ${what}`, () => assert.equal(updated(before, change), after));
}

const { value: document } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, 0, 1.5, 2 ** 60, "", "x, [y]", "\ud83d"),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom("a", "b", "c", "7"), tie("value"), { noNullPrototype: true }),
  ),
}));

test("whatever was there, the file holds the new value", () => {
  const property = fc.property(
    document,
    document,
    fc.constantFrom("", "\t", "  "),
    (before, after, indent) => {
      const text = updated(JSON.stringify([before], null, indent), () => [after]);
      assert.deepEqual(JSON.parse(text), [after]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
