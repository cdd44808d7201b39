// The records of plugin versions after 0.19.0, and shapes that no known version writes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { age, read, SAVED_FORMS, sha256, write } from "../support/files.js";
import { ago, at, beside, HOUR, log, project, review, source } from "./project.js";
import { run, runJson, startReview } from "./support.js";

const of = (text) => ({ contentHash: sha256(text) });
const ON_DISK = of("code\n");
const stateOf = (dir, name = "a.js") => runJson(dir, ["why", name]).state;
const texts = (dir, ...args) => runJson(dir, ["findings", ...args]).map(({ text }) => text);

test("an edit waits until the larger reviewedGen of its two records has reached it", () => {
  for (const [inDebounce, inReviewed, expected] of [
    [undefined, undefined, "waiting"],
    [undefined, 1, "waiting"],
    [undefined, 2, "never"],
    [1, 2, "never"],
    [2, 1, "never"],
  ]) {
    const dir = project();
    const file = source(dir, "a.js");
    beside(dir, "debounce", file, { generation: 2, reviewedGen: inDebounce, burstStartedAt: Date.now() });
    if (inReviewed) beside(dir, "reviewed", file, { reviewedGen: inReviewed });
    assert.equal(stateOf(dir), expected, `${inDebounce} and ${inReviewed}`);
  }
});

test("an edit no longer waits once its worker holds the lock", async (t) => {
  const dir = project();
  beside(dir, "debounce", source(dir, "a.js"), { generation: 1, burstStartedAt: Date.now() - 15_000 });
  await startReview(t, dir, "a.js");
  const { waiting, running } = runJson(dir, ["status"]);
  assert.deepEqual([waiting.length, running.length, stateOf(dir)], [0, 1, "running"]);
});

test("the hash of the text goes before the file's time", () => {
  const dir = project();
  const file = source(dir, "a.js");
  log(dir, review(file, { high: ["one"] }, ON_DISK));
  const answers = () => [
    stateOf(dir),
    runJson(dir, ["status"]).last.reviewIsOutdated,
    run(dir, ["findings"]).stdout.includes("edited since"),
  ];
  age(file, 0);
  assert.deepEqual(answers(), ["reviewed", false, false]);
  age(write(file, "other code\n"), HOUR);
  assert.deepEqual(answers(), ["changed", true, true]);
});

test("the text is hashed as Node reads it", () => {
  const dir = project();
  const file = source(dir, "a.js");
  for (const content of [
    ...Object.values(SAVED_FORMS).map((save) => save("é\n")),
    Buffer.from([0xe2, 0x82, 0xff]),
  ]) {
    log(dir, review(file, {}, of(read(write(file, content)))));
    assert.equal(stateOf(dir), "reviewed");
  }
});

test("after an undone edit, the review of the text on disk counts again", () => {
  for (const later of [
    { verdict: "none", ...of("undone") },
    { verdict: "error", ...of("undone") },
    { verdict: "skipped" },
  ]) {
    const dir = project();
    const file = age(source(dir, "a.js"), 0);
    log(dir, review(file, { high: ["older"] }, ON_DISK), review(file, { high: ["current"] }, ON_DISK), {
      file,
      ...later,
    });
    assert.deepEqual([texts(dir), texts(dir, "a.js")], [["current"], ["current"]]);
    assert.match(runJson(dir, ["why", "a.js"]).reason, /as it is now, with 1 open concern/);
  }
});

test("a pending verdict on another text, a notice and one being delivered are not undelivered", () => {
  const dir = project({ "state/pending/notice-1.json": '{"message":"paused","notice":true}' });
  const [kept, dropped] = [source(dir, "kept.js"), source(dir, "dropped.js")];
  write(at(dir, "state/pending/a.json.claimed"), JSON.stringify({ file: dropped, message: "m" }));
  beside(dir, "pending", kept, { message: "m", ...ON_DISK });
  beside(dir, "pending", dropped, { message: "m", ...of("before") });
  assert.deepEqual(
    runJson(dir, ["status"]).undelivered.map(({ file }) => file),
    [kept],
  );
});

test("unparsed is a failure, and paused and resumed are notes", () => {
  const dir = project();
  const file = source(dir, "a.js");
  log(
    dir,
    { file, verdict: "unparsed", reason: "no verdict" },
    { file, verdict: "paused" },
    { file, verdict: "resumed" },
  );
  assert.deepEqual([stateOf(dir), runJson(dir, ["stats"]).errors], ["failed", 1]);
});

test("an unknown verdict is shown as it is, and no other command passes over it in silence", () => {
  for (const verdict of ["deferred", { toString: 1 }]) {
    const dir = project();
    const file = source(dir, "a.js");
    log(dir, review(file), { file, verdict, until: "noon" });
    const { state, reason } = runJson(dir, ["why", "a.js"]);
    assert.ok(state === "unknown" && reason.includes(JSON.stringify(verdict)), reason);
    assert.match(run(dir, ["why", "a.js"]).stdout, /As logged .*"until":"noon"/);
    assert.match(run(dir, ["findings"]).stderr, /a\.js that is not understood/);
    assert.match(run(dir, ["status"]).stdout, /Unknown .*a\.js that is not understood/);
    assert.match(run(dir, ["stats"]).stderr, /leave out 1 unknown verdict/);
    log(dir, review(file));
    assert.deepEqual([stateOf(dir), run(dir, ["findings"]).stderr], ["reviewed", ""]);
  }
});

test("an unknown record is shown as it is, until the log has a later outcome", () => {
  for (const [folder, content] of [
    ["debounce", '{"edits":[1]}'],
    ["debounce", "not JSON"],
    ["reviewed", '{"upTo":1}'],
  ]) {
    const dir = project();
    const file = source(dir, "a.js");
    log(dir, review(file));
    beside(dir, "debounce", file, { generation: 1, reviewedGen: 1 });
    write(beside(dir, folder, file, {}), content);
    const { state, reason } = runJson(dir, ["why", "a.js"]);
    assert.ok(state === "unknown" && reason.includes(content), reason);
    assert.match(run(dir, ["status"]).stdout, new RegExp(`Unknown .*${folder}.* is not understood`));
    assert.equal(run(dir, ["doctor"]).status, 0);
    log(dir, review(file, {}, { timestamp: ago(-1000) }));
    assert.equal(stateOf(dir), "reviewed");
  }
});
