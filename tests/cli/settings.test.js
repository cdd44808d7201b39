// `doctor` on the settings that the plugin passes over in silence.

import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { SAVED_FORMS, tempDir, write } from "../support/files.js";
import { at, project, snapshot } from "./project.js";
import { run, runJson } from "./support.js";

const examine = (files, env) => runJson(project(files), ["doctor"], { env }).findings;

/** `expected` has a line and a part of the cure for each finding. */
function assertMistakes(name, content, kind, expected) {
  const findings = examine({ [name]: content });
  const shown = `${JSON.stringify(`${content}`)}: ${JSON.stringify(findings)}`;
  assert.deepEqual(
    findings.map(({ kind, line }) => [kind, line]),
    expected.map(([line]) => [kind, line]),
    shown,
  );
  for (const [index, [, cure]] of expected.entries()) assert.ok(findings[index].cure.includes(cure), shown);
}

test("front matter that the plugin cannot see is named with its cause", () => {
  const sound = "---\nblockOn: HIGH\n---\nNotes\n";
  for (const [content, ...expected] of [
    [SAVED_FORMS["with a BOM"](sound), [1, "without a byte order mark"]],
    [SAVED_FORMS["in UTF-16"](sound), [1, "UTF-8"]],
    [SAVED_FORMS["in big-endian UTF-16"]("Only notes\n"), [1, "UTF-8"]],
    [sound.replaceAll("\n", "\r"), [1, "LF or CRLF"]],
    [`\n${sound}`, [1, "very first line"]],
    [`# Shop\n${sound}`, [3, "very first line"]],
    ["---\nblockOn: HIGH\nNotes\n", [1, "after the last setting"]],
    ["---\nmodel: m\n---\nblockOn: HIGH\n", [4, "between"]],
    ["\ufeff---\nblockOn: high\n---\n", [1, "byte order mark"], [2, "`blockOn: HIGH`"]],
  ]) {
    assertMistakes("context.md", content, "bad-context", expected);
  }
});

test("each line that has no effect gets the spelling that works", () => {
  for (const lines of [
    [
      ['blockOn: "HIGH"', "blockOn: HIGH"],
      ["timeoutMs: 5m", "timeoutMs: 300000"],
      ["maxFileBytes: 40 kB", "maxFileBytes: 40000"],
      ["debounceMs: off", "debounceMs: 0"],
      ["debounceMaxMs: 90,000", "debounceMaxMs: 90000"],
      ["surfaceThreshold: medium", "surfaceThreshold: med"],
      ["model:", "model: NAME"],
    ],
    [
      ["blockOn: HIGH # why", "blockOn: HIGH"],
      ["fallback_model: small", "fallbackModel: small"],
      ["timeout: 90s", "timeoutMs: 90000"],
      ["maxFileBytes = 9", "maxFileBytes: 9"],
      ["reasoning_effort: high", "reasoningEffort: high"],
    ],
  ]) {
    const content = `---\n${lines.map(([line]) => line).join("\n")}\n---\n`;
    assertMistakes(
      "context.md",
      content,
      "bad-context",
      lines.map(([, cure], index) => [index + 2, cure]),
    );
  }
});

test("rules that cannot match what was meant get the spelling that works", () => {
  const rules = [
    ["!{src,lib}/*.{js,ts}", "`!src/*.js`, `!src/*.ts`, `!lib/*.js`, `!lib/*.ts`"],
    ["build/ # made by tsc", "`build/`"],
    ['"*.md"', "`*.md`"],
    ["./gen", "`/gen`"],
    ["src\\gen", "`src/gen`"],
    ["\\[id\\].ts", "`[[]id].ts`"],
    ["[!a].js", "`[^a].js`"],
    ["[z-a]", "low to high"],
  ];
  const expected = rules.map(([, cure], index) => [index + 1, cure]);
  assertMistakes("ignore", rules.map(([rule]) => rule).join("\n"), "bad-pattern", expected);
  assertMistakes("include", SAVED_FORMS["in UTF-16"]("src/\n"), "bad-pattern", [[1, "UTF-8"]]);
});

test("a project whose own path has a built-in pattern is told so", () => {
  const dir = dirname(dirname(write(at(join(tempDir(), "Acme.Maps"), "context.md"), "")));
  const [{ kind, path, cause }] = runJson(dir, ["doctor"]).findings;
  assert.deepEqual([kind, path], ["bad-pattern", dir]);
  assert.match(cause, /`\.map`/);
});

test("what the plugin does read is no problem", () => {
  const settings =
    "# why\r\nblockOn: HIGH\r\n\r\ntimeoutMs: '60000' # a minute\r\ndebounceMs: 0\r\nmodel: a:b";
  const rules = SAVED_FORMS["with a BOM"](
    "# {a,b}\r\n\r\n/src/**/*.[jt]s\r\n!{{name}}/\r\nc#/\r\n[\\d]*\r\n",
  );
  for (const context of [
    `---\r\n${settings}\r\n---\r\nNotes\r\n---\r\n`,
    "---\nblockOn: none\n---\n",
    "---\nreviewer: claude\nreasoningEffort: high\ncatchUpOnStop: false\nbroker: false\n---\n",
    "---\ntitle: Shop\naSettingOfNextYear: 1\n---\nreviewer: Alice\n",
    "\ufeffNotes\nmodel: Order\n```\nblockOn: HIGH\n```\n",
  ]) {
    assert.deepEqual(examine({ "context.md": context, include: rules, ignore: rules }), []);
  }
});

test("the text has the line, and --fix leaves people's files alone", () => {
  const dir = project({ "context.md": "---\nblockOn: high\n---\n", ignore: "*.{a,b}\n" });
  const before = snapshot(at(dir, ""));
  const { status, stdout } = run(dir, ["doctor", "--fix"]);
  assert.match(
    stdout,
    /context\.md:2\n {2}Cause .*gate off.*\n {2}Cure +Write `blockOn: HIGH`\.\n[\s\S]*ignore:1\n/,
  );
  assert.deepEqual([status, snapshot(at(dir, ""))], [1, before]);
});

test("CODEX_PAIR_DISABLED is a finding when it works, and when it only seems to", () => {
  const kinds = (value) => examine({}, { CODEX_PAIR_DISABLED: value }).map(({ kind }) => kind);
  assert.deepEqual(["1", "true", "0", ""].map(kinds), [["disabled"], ["bad-variable"], [], []]);
});
