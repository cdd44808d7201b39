import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import * as hooks from "codex-pair-state/hooks";
import { posixOnly, SAVED_FORMS, tempDir, write } from "../support/files.js";

const { charCount, countUserLines, isClaudeMdFile, isTestFile, matchesCurrentTurn, transcriptId } = hooks;
const saved = (name, content) => write(join(tempDir(), name), content);
const USER_LINE = '{"type":"user"}\n';

test("a test is known by its name", () => {
  const tests = ["a.test.ts", "a.SPEC.js", "x.Feature", "a.steps.ts", "LoginSteps.cs", "StepDefinitions.kt"];
  tests.push("./__tests__/a.js", join("x", "__tests__", "y", "a"), "test_a.py", "a_TEST.PY", "ASpec.java");
  const others = [
    "a.test",
    "a.test.d.ts",
    "steps.js",
    "x/__tests__",
    "my__tests__/a",
    "test_.py",
    "test_a.js",
  ];
  others.push("Latest.java", "missing.cs", "a\0.cs", "", null);
  assert.deepEqual(tests.filter(isTestFile), tests);
  assert.deepEqual(others.filter(isTestFile), []);
});

test("C# and Java tests are known by their content, given or on disk", () => {
  assert.deepEqual([isTestFile("A.cs", "[[Theory]"), isTestFile("A.java", "@Test(x)")], [true, true]);
  assert.deepEqual(
    [isTestFile("A.cs", "[Facts] @Test"), isTestFile("A.java", "@Testé [Fact]")],
    [false, false],
  );
  for (const save of Object.values(SAVED_FORMS)) assert.ok(isTestFile(saved("A.cs", save("// é\n[Fact]"))));
  assert.equal(isTestFile(saved("A.cs", "[Fact]"), ""), false);
  const after = (characters) => isTestFile(saved("A.cs", `${"🛑".repeat(characters)}[Fact]`));
  assert.deepEqual([after(262_138), after(262_139)], [true, false]);
  assert.throws(() => isTestFile("A.cs", {}), /^TypeError.*content/);
});

test("CLAUDE.md is known in any case, and measured in characters", () => {
  assert.deepEqual(
    [hooks.CLAUDE_MD_CHAR_LIMIT, hooks.CLAUDE_MD_RULE_LIMIT, hooks.FILE_LINE_LIMIT],
    [5000, 200, 500],
  );
  assert.deepEqual(["a/claude.MD", "CLAUDE.md/a", "MY-CLAUDE.md"].map(isClaudeMdFile), [true, false, false]);
  const text = "é🛑\r\nx\r";
  const forms = [
    text,
    `\ufeff${text}`,
    Buffer.from(`\ufeff${text}`, "utf16le"),
    Buffer.from("abcd\xff", "latin1"),
  ];
  assert.deepEqual(
    forms.map((form) => charCount(saved("CLAUDE.md", form))),
    [5, 5, 5, 5],
  );
  assert.throws(() => charCount(join(tempDir(), "missing")), { code: "ENOENT" });
});

test("a transcript's id is its name less one extension", () => {
  assert.deepEqual(["x/a.b.jsonl", "a", ".a", "a.", "a.json/", ""].map(transcriptId), [
    "a.b",
    "a",
    ".a",
    "a.",
    "a",
    "",
  ]);
  assert.equal(hooks.TURN_SENTINEL_RELATIVE_PATH, join(".claude", "code-intelligence-turn-state.json"));
});

test("the user's lines are counted in the last MiB", () => {
  for (const save of Object.values(SAVED_FORMS)) {
    assert.equal(countUserLines(saved("t", save(`${USER_LINE}{"type":"assistant"}\n${USER_LINE}`))), 2);
  }
  assert.equal(countUserLines(saved("t", USER_LINE.repeat(70_000))), 2 ** 20 / USER_LINE.length);
  assert.deepEqual([tempDir(), join(tempDir(), "missing"), "", undefined].map(countUserLines), [0, 0, 0, 0]);
});

test("a sentinel matches on both fields, and a damaged one never does", () => {
  const matches = (transcript_id, turn_counter) =>
    matchesCurrentTurn({ transcript_id, turn_counter }, "7", 2);
  assert.deepEqual([matches("7", 2), matches(7, " 2"), matches("7", 2.9)], [true, true, true]);
  for (const counter of [3, "2.0", "", null, undefined, [2]]) assert.equal(matches("7", counter), false);
  assert.equal(matches("8", 2), false);
  assert.equal(matchesCurrentTurn({ turn_counter: 0 }, "", 0), true);
  for (const sentinel of [null, undefined, [], {}]) assert.equal(matchesCurrentTurn(sentinel, "", 0), false);
  assert.throws(() => matchesCurrentTurn({}, "7", "2"), /^TypeError.*turnCounter/);
});

test("a pipe hangs no reader", posixOnly, () => {
  const pipe = join(tempDir(), "A.cs");
  execFileSync("mkfifo", [pipe]);
  assert.deepEqual([isTestFile(pipe), countUserLines(pipe), hooks.readGuardState(pipe)], [false, 0, {}]);
  for (const read of [charCount, hooks.aggregateTelemetry])
    assert.throws(() => read(pipe), { code: "EINVAL" });
});
