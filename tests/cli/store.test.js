import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "codex-pair-state/store";
import { age, filesIn, tempDir } from "../support/files.js";
import { HOUR, snapshot } from "./project.js";
import { run, runJson } from "./support.js";

/** A folder with the store "My plugin", whose files are three hours old. */
function filled() {
  const dir = tempDir();
  const open = (options) => openStore("My plugin", { dir, ...options });
  open().set("theme", { dark: true });
  open({ ttlMs: HOUR }).set("expired", 1);
  open({ sessionId: "A 1" }).set("/src/\x1b[2J.ts", null);
  open({ sessionId: "A 1", projectDir: dir }).set("edits", 2);
  for (const item of ["x".repeat(5000), "y"]) open({ sessionId: "b" }).push("queue", item);
  for (const file of filesIn(dir)) age(join(dir, file), 3 * HOUR);
  return dir;
}

const withoutAge = (rows) =>
  rows.map(({ scope, key, value }) => [scope.replace(/[0-9a-f]{32}/, "P"), key, value]);

test("--json gives every live key with its scope and age, and changes nothing", () => {
  const dir = filled();
  const before = snapshot(dir);
  const rows = runJson(tempDir(), ["store", "My plugin", "--dir", dir]);
  assert.deepEqual(withoutAge(rows), [
    ["project-P-session-A 1", "edits", 2],
    ["session-A 1", "/src/\x1b[2J.ts", null],
    ["session-b", "queue", ["x".repeat(5000), "y"]],
    ["user", "theme", { dark: true }],
  ]);
  for (const row of rows) {
    assert.deepEqual(Object.keys(row), ["scope", "key", "value", "ageMs"]);
    assert.equal(Math.round(row.ageMs / HOUR), 3);
  }
  assert.deepEqual(snapshot(dir), before);
});

test("--session keeps that session's scopes, and the default folder is the store's", () => {
  const dir = filled();
  const env = { XDG_STATE_HOME: dir, LOCALAPPDATA: dir };
  const rows = runJson(tempDir(), ["store", "My plugin", "--session", "A 1"], { env });
  assert.deepEqual(
    withoutAge(rows).map(([scope]) => scope),
    ["project-P-session-A 1", "session-A 1"],
  );
});

test("a key whose text was not kept shows as it is in its file's name", () => {
  const dir = filled();
  for (const file of filesIn(dir)) if (file.endsWith(".names")) fs.rmSync(join(dir, file));
  const [, { scope, key }] = runJson(dir, ["store", "My plugin", "--dir", ".", "--session", "A 1"]);
  assert.match(`${scope} ${key}`, /^session-a1\+[0-9a-f]{32} src2jts\+[0-9a-f]{32}$/);
});

test("the listing fits the terminal, and has no escape from a key", () => {
  const { stdout } = run(filled(), ["store", "My plugin", "--dir", "."], { env: { COLUMNS: "60" } });
  assert.deepEqual(stdout.split("\n").slice(2), [
    "session-A 1",
    "  /src/\\u001b[2J.ts: null  (3 hours ago)",
    "session-b",
    `  queue: ["${"x".repeat(33)}…  (3 hours ago)`,
    "user",
    '  theme: {"dark":true}  (3 hours ago)',
    "",
  ]);
});

test("a missing store is empty and says where it looked, and a missing name is wrong usage", () => {
  const dir = tempDir();
  const { status, stdout } = run(dir, ["store", "other", "--dir", "."]);
  assert.deepEqual([status, stdout], [0, `The store "other" in ${dir} has no keys.\n`]);
  assert.deepEqual([runJson(dir, ["store", "other", "--dir", "."]), fs.readdirSync(dir)], [[], []]);
  assert.equal(run(dir, ["store"]).status, 2);
});
