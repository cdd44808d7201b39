// Reviews and workers that were killed, before and after someone has cleared what they left.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, read, write } from "../support/files.js";
import { ago, at, beside, HOUR, log, project, review, source } from "./project.js";
import { NO_SUCH_PID, run, runJson, startReview } from "./support.js";

const MINUTE = 60_000;
const why = (dir) => runJson(dir, ["why", "a.js"]);
const problems = (dir) => runJson(dir, ["doctor"]).findings.map(({ kind }) => kind);

function assertKilled(dir) {
  assert.equal(why(dir).state, "failed");
  assert.match(why(dir).reason, /was killed before it had an answer/);
}

test("a killed review stays failed once it is swept, and the stop gate sees nothing of it", async (t) => {
  for (const sweep of [state.sweepInflight, state.resume, (dir) => run(dir, ["doctor", "--fix"])]) {
    const dir = project();
    const file = source(dir, "a.js");
    log(dir, review(file, { high: ["still open"] }));
    const logged = read(at(dir, "log.jsonl"));
    age(beside(dir, "reviewing", file, {}), 1000);
    await (await startReview(t, dir, "a.js")).kill();
    sweep(dir);

    assertKilled(dir);
    const gateCounts = ["inflight", "reviewing"].flatMap((name) => fs.readdirSync(at(dir, `state/${name}`)));
    assert.deepEqual([gateCounts, read(at(dir, "log.jsonl")), problems(dir)], [[], logged, []]);
    log(dir, review(file, {}, { verdict: "cached", timestamp: ago(-1000) }));
    assert.equal(why(dir).state, "reviewed");
  }
});

test("so does one that left only a marker or a bare pid, however long ago", () => {
  for (const leave of [
    (dir, file) => age(beside(dir, "reviewing", file, {}), 5 * MINUTE),
    (dir, file) => age(beside(dir, "reviewing", file, {}), HOUR / 2),
    (dir, file) => age(write(state.inflightLockPath(dir, file), `${NO_SUCH_PID}`), HOUR / 2),
  ]) {
    const dir = project();
    leave(dir, source(dir, "a.js"));
    assertKilled(dir);
    assert.equal(run(dir, ["doctor", "--fix"]).status, 0);
    assertKilled(dir);
  }
});

test("a lock that was handed on is a running review until its TTL ends", async (t) => {
  const dir = project();
  source(dir, "a.js");
  const hook = await startReview(t, dir, "a.js", 10 * MINUTE);
  hook.send();
  await hook.result();
  assert.deepEqual([why(dir).state, problems(dir)], ["running", []]);
  assert.equal(runJson(dir, ["status"]).running[0].pid, null);
  age(hook.lockPath, 11 * MINUTE);
  assert.deepEqual([why(dir).state, problems(dir)], ["failed", ["dead-lock"]]);
});

/** A project whose `a.js` has been edited since `firstMs` ago, and last `lastMs` ago. */
function edited(firstMs, lastMs, files) {
  const dir = project(files);
  const file = age(source(dir, "a.js"), lastMs);
  age(
    beside(dir, "debounce", file, { generation: 2, reviewedGen: 0, burstStartedAt: Date.now() - firstMs }),
    lastMs,
  );
  return dir;
}

test("an edit whose worker was killed in its sleep has failed, and doctor names it", () => {
  const dir = edited(5 * MINUTE, 5 * MINUTE);
  assert.deepEqual([why(dir).state, problems(dir)], ["failed", ["overdue-edit"]]);
  assert.match(run(dir, ["why", "a.js"]).stdout, /overdue[\s\S]*edit the file again/);
  const { waiting, answer } = runJson(dir, ["status"]);
  assert.deepEqual([waiting, answer.next], [[], "doctor"]);
  assert.equal(run(dir, ["doctor", "--fix"]).status, 1);

  const longAgo = edited(HOUR, HOUR);
  assert.deepEqual([why(longAgo).state, problems(longAgo)], ["failed", []]);
});

test("an edit still waits if it is recent, if debounceMs is long, or behind another review", async (t) => {
  const behind = edited(5 * MINUTE, 5 * MINUTE);
  age((await startReview(t, behind, "a.js")).lockPath, 6 * MINUTE);
  for (const [dir, expected] of [
    [edited(HOUR, 0), "waiting"],
    [edited(5 * MINUTE, 5 * MINUTE, { "context.md": "---\ndebounceMs: 600000\n---\n" }), "waiting"],
    [behind, "running"],
  ]) {
    assert.deepEqual(
      [why(dir).state, problems(dir), runJson(dir, ["status"]).waiting.length],
      [expected, [], 1],
    );
  }
});
