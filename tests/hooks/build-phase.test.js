import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUILD_PHASE_STALE_MS, buildPhasePath, readBuildPhase } from "codex-pair-state/hooks";
import { posixOnly, SAVED_FORMS, tempDir, write } from "../support/files.js";

// A time without a zone is UTC wherever the hook runs.
process.env.TZ = "Asia/Tokyo";

const WRITTEN = Date.UTC(2026, 2, 1, 8);
const RECORD = { phase: "red", written_at: "2026-03-01T08:00:00Z" };
const NONE = { state: null, error: null };
const fileIn = (dir) => join(dir, ".claude", "memory", "build-phase.json");

function readBack(content, now = WRITTEN) {
  const project = tempDir();
  write(fileIn(project), content);
  return readBuildPhase(project, { now });
}
const record = (change) => JSON.stringify({ ...RECORD, ...change }, null, 2);

test("the file is at the top of the work tree, and looking creates nothing", () => {
  const top = tempDir();
  assert.equal(buildPhasePath(top), fileIn(top));
  assert.deepEqual(readBuildPhase(top), NONE);
  assert.deepEqual(fs.readdirSync(top), []);
  write(join(top, ".git", "HEAD"), "");
  write(join(top, "linked", ".git"), "gitdir: elsewhere");
  assert.equal(buildPhasePath(join(top, "a", "b")), fileIn(top));
  assert.equal(buildPhasePath(join(top, "linked", "a")), fileIn(join(top, "linked")));
});

test("a link into a work tree finds its top", posixOnly, () => {
  const [top, link] = [tempDir(), join(tempDir(), "link")];
  for (const name of [".git", "sub"]) fs.mkdirSync(join(top, name));
  fs.symlinkSync(join(top, "sub"), link);
  assert.equal(buildPhasePath(link), fileIn(top));
});

test("a record keeps its own keys, and only real names among its staged files", () => {
  for (const save of Object.values(SAVED_FORMS)) {
    assert.deepEqual(readBack(save(record({ step: 2, test_files_staged: ["a", "", 1] }))), {
      state: { ...RECORD, step: 2, test_files_staged: ["a"] },
      error: null,
    });
  }
  assert.deepEqual(readBack(record()).state.test_files_staged, []);
});

test("a record is stale just after four hours, in every spelling of its time", () => {
  assert.equal(BUILD_PHASE_STALE_MS, 4 * 3_600_000);
  for (const written_at of [
    "2026-03-01T08:00:00Z",
    " 2026-03-01 08:00 ",
    "2026-03-01t08:00:00,000000z",
    "2026-03-01T13:30:00+05:30",
    "2026-02-28 23:00:00 -0900",
    "20260301T080000Z",
    "2026-W09-7T08",
  ]) {
    const at = (ms) => readBack(record({ written_at }), WRITTEN + BUILD_PHASE_STALE_MS + ms);
    assert.equal(at(0).state?.phase, "red", written_at);
    assert.deepEqual(at(1), NONE, written_at);
  }
});

test("a damaged record gives its cause", () => {
  const dates = [undefined, 5, "03/01/2026", "2026-02-29", "2026-03-01T24:00", "2026-03-01T08:00 CET"];
  for (const [content, why] of [
    ["", "invalid JSON"],
    ["[]", "not an object"],
    [record({ phase: "" }), "missing phase"],
    [record({ test_files_staged: null }), "test_files_staged not a list"],
    ...dates.map((written_at) => [record({ written_at }), "missing/unparseable written_at"]),
  ]) {
    assert.deepEqual(readBack(content), { state: null, error: `malformed build-phase state: ${why}` });
  }
  assert.match(readBack(" ".repeat(17 << 20)).error, /^unreadable build-phase state: EFBIG/);
  assert.throws(() => readBuildPhase(".", { now: "soon" }), /^TypeError.*now/);
});
