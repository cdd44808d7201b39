// A number that JavaScript cannot hold keeps its digits, or the update is refused.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { updateJsonSync } from "codex-pair-state/fs";
import fc from "fast-check";
import { read, tempDir, write } from "../support/files.js";

const path = join(tempDir(), "file.json");

/** The text afterwards, or `undefined` if the update was refused and left the file alone. */
function updated(text, update) {
  try {
    updateJsonSync(write(path, text), update, { fsync: false });
    return read(path);
  } catch (error) {
    assert.deepEqual([error.code, read(path)], ["ERANGE", text]);
  }
}

test("of two ids with one double, neither takes the other's place", () => {
  const text = '{"ids":[1234567890123456701,1234567890123456702],"n":1}';
  assert.throws(() => updateJsonSync(write(path, text), ({ ids }) => void ids.shift()), {
    code: "ERANGE",
    message: /1234567890123456701.*as strings/,
  });
  assert.equal(
    updated(text, (value) => ({ ...value, n: 2 })),
    text.replace(":1}", ":2}"),
  );
});

// The model holds each number as a string, which no edit can round.
const quoted = (text) => text.replace(/(?<=[[:,])-?\d[\d.e]*/g, '"#$&"');
const unquoted = (text) => text.replace(/"#([^"]*)"/g, "$1");

const TWINS = ["1234567890123456701", "1234567890123456702", "1234567890123456800"];
const LONE = ["9007199254740993", "-98765432109876543210", "55555555555555555555"];

/** Edits of a list of `{ name, id }`, or of bare ids. None looks at a number. */
const EDITS = {
  shift: (list) => void list.shift(),
  pop: (list) => void list.pop(),
  cut: (list, at) => void list.splice(at % list.length, 1),
  reverse: (list) => void list.reverse(),
  rotate: (list) => void list.push(list.shift()),
  insert: (list, at) => void list.splice(at, 0, "new"),
  copy: (list, at) => void list.push(list[at % list.length]),
  wrap: (list, at) => list.map((item, index) => (index === at ? [item] : item)),
  rename: (list, at) =>
    list.map((item, index) => (index === at && item.name ? { ...item, name: "z" } : item)),
};

function holdsFor(numbers, mayRefuse) {
  const id = fc.constantFrom(...numbers);
  const item = fc.oneof(
    id,
    fc.tuple(fc.constantFrom("a", "b", "c"), id).map(([name, digits]) => `{"name":"${name}","id":${digits}}`),
  );
  let written = 0;
  const property = fc.property(
    fc.array(item, { minLength: 1, maxLength: 5 }),
    fc.constantFrom(...Object.keys(EDITS)),
    fc.nat(4),
    (items, edit, at) => {
      const text = `[${items}]`;
      const model = JSON.parse(quoted(text));
      const expected = unquoted(JSON.stringify(EDITS[edit](model, at) ?? model));
      const actual = updated(text, (list) => EDITS[edit](list, at));
      // An edit that JavaScript cannot see, such as swapping twins, is no change.
      const isUnseen = JSON.stringify(JSON.parse(expected)) === JSON.stringify(JSON.parse(text));
      if (actual === undefined && mayRefuse) return;
      assert.equal(actual, isUnseen ? text : expected);
      written++;
    },
  );
  fc.assert(property, { seed: 1, numRuns: 600 });
  assert.ok(written > 200);
}

test("ids that have no twin always keep their digits", () => holdsFor([...LONE, "7"], false));

test("twins keep their digits, or the update is refused", () => holdsFor([...TWINS, ...LONE, "7"], true));
