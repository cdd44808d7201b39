// Settings with comments and trailing commas are read, and an update keeps the comments.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { readJson, readJsonSync, updateJson, updateJsonSync } from "codex-pair-state/fs";
import fc from "fast-check";
import { filesIn, read, SAVED_FORMS, tempDir, write } from "../support/files.js";

const path = join(tempDir(), "settings.json");

function updated(text, update, options) {
  updateJsonSync(write(path, text), update, { fsync: false, ...options });
  return read(path);
}

const SETTINGS = `// mine, café
{
  "url": "https://example.com/*#top", // home, "quoted
  /* size,
     in points */ "size": 12,
  "list": [1, 2,], # a list
}
/* the end */
`;

const forms = { ...SAVED_FORMS, "with CR alone": (text) => text.replaceAll("\n", "\r") };
for (const [form, saved] of Object.entries(forms)) {
  test(`a file with comments saved ${form} is neither the fallback nor corrupt`, async () => {
    write(path, saved(SETTINGS));
    const value = { url: "https://example.com/*#top", size: 12, list: [1, 2] };
    assert.deepEqual([await readJson(path, { fallback: {} }), readJsonSync(path)], [value, value]);
    await updateJson(path, (settings) => ({ ...settings, size: 14 }), { onCorrupt: "reset", initial: {} });
    assert.deepEqual(fs.readFileSync(path), Buffer.from(saved(SETTINGS.replace("12", "14"))));
    assert.deepEqual(filesIn(dirname(path)), ["settings.json"]);
  });
}

test("an error has the line and column of the file as it was written", () => {
  for (const [text, message, line, column] of [
    ['/* a\n é */ {"a": oops}', /expected value/, 2, 13],
    ['{"a": 1,, }', /key must be a string/, 1, 9],
    ['{ // fine\n "a": /1 }', /slash that starts no comment/, 2, 7],
    ["[,]", /expected value/, 1, 2],
    ["{}/", /slash that starts no comment/, 1, 3],
    ['// fine\n/* {"a": 1}', /comment that never ends/, 2, 1],
  ]) {
    assert.throws(() => readJsonSync(write(path, text)), { code: "EBADJSON", message, line, column }, text);
  }
});

const set = (key, value) => (object) => ({ ...object, [key]: value });
const without = (key) => (object) => void delete object[key];
const JOBS = `[
  { "id": "a", "tries": 1 }, // first
  {
    "id": "b", // second
    "tries": 1
  } // last
]`;

/** What happens, the text before, the change, and the text after. */
const CASES = [
  [
    "a comma goes before a line's comment",
    '{\n  "a": 1 // one\n}',
    set("b", 2),
    '{\n  "a": 1, // one\n  "b": 2\n}',
  ],
  [
    "a last comma goes, and its comment stays",
    '{\n  "a": 1, // one\n  "b": 2\n}',
    without("b"),
    '{\n  "a": 1 // one\n}',
  ],
  ["a trailing comma stays one", "[\n  1, // one\n]", (v) => [...v, 2], "[\n  1, // one\n  2,\n]"],
  [
    "a comment is not copied to a new item",
    "[\n  // one\n  1\n]",
    (v) => [0, ...v, 2],
    "[\n  0,\n  // one\n  1,\n  2\n]",
  ],
  [
    "comments move with their items",
    "[ // all\n  2, // two\n  // about one\n  1 // one\n  // end\n]",
    (v) => v.sort(),
    "[ // all\n  // about one\n  1, // one\n  2 // two\n  // end\n]",
  ],
  [
    "comments on one line move too",
    "[2 /* two */, /* one */ 1]",
    (v) => v.sort(),
    "[/* one */ 1, 2 /* two */]",
  ],
  [
    "the comments around a removed member stay, and those inside it go",
    '{\n  // above\n  "a": [ /* inside */ 1 ], // beside\n  "b": 2\n}',
    without("a"),
    '{\n  // above\n  // beside\n  "b": 2\n}',
  ],
  ["an emptied list keeps its comments", "[\n  1 // one\n]", () => [], "[\n  // one\n]"],
  ["an empty object keeps its comments", "{\n  // none yet\n}", set("a", 1), '{\n  // none yet\n  "a": 1\n}'],
  ["a file of comments gets a value", "// mine\r\n", () => ({}), "// mine\r\n{}\r\n"],
  [
    "commas stay at the start of lines",
    "[ 1 // one\n, 2 // two\n]",
    (v) => [v[1], 3],
    "[ // one\n2 // two\n, 3\n]",
  ],
  [
    "a changed item is known by its id",
    JOBS,
    (jobs) => [{ ...jobs[1], tries: 2 }],
    '[\n  // first\n  {\n    "id": "b", // second\n    "tries": 2\n  } // last\n]',
  ],
  [
    "a list takes its comments to another level",
    '{\n  "tools": [\n    "Read" // safe\n  ]\n}',
    ({ tools }) => ({ permissions: { allow: tools } }),
    '{\n  "permissions": {\n    "allow": [\n      "Read" // safe\n    ]\n  }\n}',
  ],
];

for (const [what, before, change, after] of CASES) {
  test(what, () => assert.equal(updated(before, change), after));
}

// The property test edits a model, in which every scalar is unique and every node knows the comments inside it.

const { node: anyNode } = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 3 },
    fc.constant({ kind: "scalar" }),
    fc.record({
      kind: fc.constantFrom("array", "object"),
      children: fc.array(tie("node"), { maxLength: 4 }),
    }),
  ),
}));

/** What may stand between two tokens. `@` becomes a comment's number. */
const FILLERS = [
  "",
  "",
  " ",
  "\n",
  "\n  ",
  " // @\n",
  " /* @ */ ",
  '\n  // @, "]\n  ',
  "/* @\n*/",
  "\t# @\r\n",
];

/** Builds a document. `choose(n)` gives a number below `n`. */
function generate(shapes, choose) {
  let count = 0;
  const filler = (comments) =>
    FILLERS[choose(FILLERS.length)].replace("@", () => {
      comments.push(`<${count++}>`);
      return comments.at(-1);
    });
  const build = ({ kind, children }) => {
    if (kind === "scalar") return { kind, text: `"s${count++}//"`, comments: [] };
    const node = { kind, comments: [], children: children.map(build) };
    const gap = () => filler(node.comments);
    const parts = node.children.map((child, at) => {
      child.key = choose(4) === 0 ? `${1000 - count++}` : `k${count++}`;
      const key = kind === "object" ? `"${child.key}"${gap()}:${gap()}` : "";
      const comma = at < children.length - 1 || choose(2) ? "," : "";
      const start = `${gap()}${key}${child.text}`;
      if (child.kind !== "scalar" || choose(2)) return `${start}${gap()}${comma}`;
      child.beside = `<${count++}>`;
      node.comments.push(child.beside);
      return `${start}${comma} // ${child.beside}\n`;
    });
    const [open, close] = kind === "object" ? "{}" : "[]";
    node.text = `${open}${parts.join("")}${gap()}${close}`;
    return node;
  };
  const [root, outside] = [build({ kind: choose(2) ? "array" : "object", children: shapes }), []];
  const text = `${filler(outside)}${root.text}${filler(outside)}`;
  root.comments.push(...outside);
  const fresh = () => ({ kind: "scalar", key: `k${count++}`, text: `"s${count++}"`, comments: [] });
  return { root, text, fresh };
}

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

function modelValue({ kind, text, children }) {
  if (kind === "scalar") return JSON.parse(text);
  const entries = children.map((child) => [child.key, modelValue(child)]);
  return kind === "array" ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

const EDITS = [
  (children, at) => children.splice(at, 1),
  (children, at, fresh) => children.splice(at, 0, fresh()),
  (children, _, fresh) => children.push({ ...fresh(), kind: "array", children: [fresh()] }),
  (children, at, fresh) => children.splice(at, 1, { ...fresh(), key: children[at]?.key ?? "new" }),
  (children) => children.reverse(),
  (children) => children.splice(0),
];

test("any edit gives the right value, and loses no comment outside a removed value", () => {
  let comments = 0;
  const holds = (shapes, seed, edits) => {
    const choices = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 100 });
    let used = 0;
    const choose = (count) => choices[used++ % choices.length] % count;
    const { root, text, fresh } = generate(shapes, choose);
    assert.deepEqual(readJsonSync(write(path, text)), modelValue(root));
    for (const edit of edits) {
      const containers = nodesOf(root).filter((node) => node.children);
      const { children } = containers[choose(containers.length)];
      edit(children, choose(children.length + 1), fresh);
    }

    const after = updated(text, () => modelValue(root));
    assert.deepEqual(readJsonSync(path), modelValue(root), after);
    const found = after.match(/<\d+>/g) ?? [];
    for (const node of nodesOf(root)) {
      // A container without a scalar of the old text may look just like another, which was removed.
      if (node !== root && !nodesOf(node).some((inner) => inner.text.endsWith('//"'))) continue;
      for (const comment of node.comments)
        assert.ok(found.includes(comment), `${comment}\n${text}\n\n${after}`);
      comments += node.comments.length;
    }
    for (const { beside, text: scalar } of root.children.filter((node) => node.beside)) {
      assert.match(after, new RegExp(`${scalar},? // ${beside}`), text);
    }
  };
  const edits = fc.array(fc.constantFrom(...EDITS), { minLength: 1, maxLength: 4 });
  fc.assert(fc.property(fc.array(anyNode, { maxLength: 5 }), fc.nat(), edits, holds), {
    seed: 1,
    numRuns: 600,
  });
  assert.ok(comments > 2000, `only ${comments} comments were checked`);
});
