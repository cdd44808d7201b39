import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, tempDir, times, write } from "../support/files.js";
import { ago, at, autoPause, beside, HOUR, log, project, review, snapshot, source } from "./project.js";
import { run, runJson, startReview } from "./support.js";

function status(dir, env) {
  const { status, stdout, stderr } = run(dir, ["status"], { env });
  assert.deepEqual([status, stderr], [0, ""]);
  return stdout;
}

test("a sound project shows its last real review and its last skip, and stays as it is", () => {
  const dir = project();
  const counts = { high: 1, med: 2, low: 0 };
  const file = join(dir, "a.js");
  const entries = [
    { timestamp: ago(72 * HOUR), verdict: "concerns", file, counts, durationMs: 12_340 },
    { timestamp: ago(3 * HOUR), verdict: "skipped", file, reason: "matched\nan ignore rule" },
    ...times(500).map(() => ({ timestamp: ago(0), verdict: "cached", file, counts })),
  ];
  log(dir, ...entries);
  const before = snapshot(dir);
  assert.equal(
    status(dir),
    `Reviews are on.

  Failures     none
  Running      none
  Last review  3 days ago, a.js: 1 high, 2 medium, 0 low (12.3s)
  Last skip    3 hours ago, a.js: matched an ignore rule
  Stored       0 acknowledgements, 0 cached reviews
  Project      ${dir}
`,
  );
  assert.deepEqual(snapshot(dir), before);
});

test("--json has the keys of readStatus", () => {
  const dir = project({ "state/paused": autoPause("quota", 0), "log.jsonl": "{}\n" });
  state.recordReviewFailure(dir, "x");
  const json = runJson(dir, ["status"]);
  assert.deepEqual(json, { ...json, ...state.readStatus(dir) });
});

test("a quota pause tells why, since when, until when and what to type", () => {
  const dir = project({ "state/paused": autoPause("quota", 2 * HOUR, { resetHint: "5pm" }) });
  assert.match(
    status(dir),
    /^Reviews are paused: the provider's quota ran out\.\n[\s\S]*usage limit reached[\s\S]*2 hours ago[\s\S]*in 4 hours[\s\S]*5pm[\s\S]*\nNext: .*cli\.mjs\S* resume\n$/,
  );
  assert.match(
    status(dir, { CODEX_PAIR_QUOTA_PAUSE_TTL_MS: `${HOUR}` }),
    /^Reviews will resume with the next edit/,
  );
});

test("a pause for failures is over once CLAUDE_PLUGIN_ROOT has another version of the plugin", () => {
  const dir = project({ "state/paused": autoPause("failures", 0, { pluginVersion: "0.18.0" }) });
  const installed = (version) => ({
    CLAUDE_PLUGIN_ROOT: dirname(write(join(tempDir(), "package.json"), JSON.stringify({ version }))),
  });
  const answers = (env) => [
    runJson(dir, ["why", "a.js"], { env }).state,
    run(dir, ["doctor"], { env }).status,
  ];

  const updated = installed("0.19.0");
  assert.match(status(dir, updated), /^.*next edit: the plugin was updated[\s\S]*Ends +with the next edit\n/);
  assert.deepEqual(answers(updated), ["never", 0]);
  assert.match(status(dir, installed("0.18.0")), /Ends +in 24 hours.*updated\n +Failures/);
  assert.deepEqual(answers(installed("0.18.0")), ["paused", 1]);
  assert.match(status(dir), /Plugin +0\.18\.0 then; the installed version is unknown/);
  write(at(dir, "state/paused"), autoPause("quota", 0, { pluginVersion: "0.18.0" }));
  assert.deepEqual(answers(updated), ["paused", 1]);
});

test("a pause whose date is in any shape is still shown", () => {
  for (const date of [null, "soon", { toString: 1 }, 1e99]) {
    assert.match(
      status(project({ "state/paused": autoPause("failures", 0, { at: date }) })),
      /usage limit reached/,
    );
  }
});

test("a manual pause tells its age", () => {
  const dir = project({ "state/paused": "" });
  age(at(dir, "state/paused"), 18 * 24 * HOUR);
  assert.match(status(dir), /^Reviews are paused: .* by hand[\s\S]*18 days ago[\s\S]*when someone resumes/);
});

test("it warns when one more failure will pause, and tells the last one's reason", () => {
  const dir = project();
  log(dir, { verdict: "timeout", reason: "no answer" });
  state.recordReviewFailure(dir, "no answer");
  assert.match(
    status(dir),
    /^Reviews are on\.\n[\s\S]*1 in a row; 2 more will pause[\s\S]*Last failure .*no answer/,
  );
  state.recordReviewFailure(dir, "no answer");
  assert.match(status(dir), /^Reviews are on, but one more failure will pause them/);
  state.recordReviewFailure(dir, "no answer");
  assert.match(status(dir), /one more failure[\s\S]*3 in a row[\s\S]*Next: .*cli\.mjs\S* resume/);
});

test("a review is shown by its file while it runs, and as killed afterwards", async (t) => {
  const dir = project();
  const review = await startReview(t, dir, "a.js");
  assert.match(status(dir), new RegExp(`^Reviews are on\\.[^]*Running +a\\.js, for .*pid ${review.pid}`));
  await review.kill();
  assert.match(
    status(dir),
    /^.*a killed review[\s\S]*a\.js, .*was killed[\s\S]*Next: .*cli\.mjs\S* doctor --fix/,
  );
});

test("it points to doctor for other problems, and fits one screen however many there are", () => {
  const broken = times(40).flatMap((n) => [
    `state/acks/${n}.json`,
    `state/inflight/${`${n}`.padStart(16, "0")}`,
  ]);
  const dir = project(Object.fromEntries(broken.map((name) => [name, `${process.pid}`])));
  const output = status(dir, { CODEX_PAIR_QUOTA_PAUSE_TTL_MS: "6h" });
  assert.match(output, /^.*doctor finds 41 problems[\s\S]*TTL_MS=6h[\s\S]*Next: .*cli\.mjs\S* doctor\n$/);
  assert.ok(output.split("\n").length <= 24, output);
});

test("a missing marker or an impossible backend is the answer", () => {
  const dir = project();
  assert.match(status(dir, { CODEX_PAIR_BACKEND: "fast" }), /^Reviews are off: CODEX_PAIR_BACKEND/);
  fs.rmSync(at(dir, "context.md"));
  assert.match(run(dir, ["status", "--dir", dir]).stdout, /^Reviews are off: .*context\.md is missing/);
});

test("CODEX_PAIR_DISABLED=1 is the answer", () => {
  const [dir, env] = [project({ "state/paused": "" }), { CODEX_PAIR_DISABLED: "1" }];
  assert.match(status(dir, env), /^Reviews are off: CODEX_PAIR_DISABLED=1/);
  const { disabled, answer } = runJson(dir, ["status"], { env });
  assert.deepEqual([disabled, answer.reviews], [true, "off"]);
});

test("it shows edits that wait, undelivered verdicts and open high findings", () => {
  const dir = project({ "context.md": "---\nblockOn: HIGH\n---\n", "state/debounce/odd.json": "[" });
  const [typing, starting, done] = ["typing.js", "starting.js", "done.js"].map((name) => source(dir, name));
  const burst = { generation: 2, reviewedGen: 1, burstStartedAt: Date.now() };
  beside(dir, "debounce", typing, burst);
  beside(dir, "debounce", done, { ...burst, reviewedGen: 2 });
  beside(dir, "debounce", source(dir, "abandoned.js"), { ...burst, burstStartedAt: Date.now() - HOUR });
  beside(dir, "debounce", source(dir, "unknown-shape.js"), { generation: "2" });
  beside(dir, "reviewing", starting, { at: Date.now() });
  beside(dir, "pending", done, { message: "2 high" });
  log(dir, review(done, { high: ["one", "two"], low: ["three"] }));
  state.addAck(dir, state.hashConcernBody("done.js:two"), { reason: "fine" });
  age(done, 75_000);

  const output = status(dir);
  assert.match(output, /Waiting +typing\.js.*\n +Running +starting\.js.*\n +Undelivered +.* done\.js/);
  assert.match(output, /Findings +1 high and open, in done\.js; the stop gate is on\n/);
  assert.match(output, /Last review .*, but edited since\n[\s\S]*Next: .* findings\n$/);
  const { waiting, running, undelivered, openHigh, gate } = runJson(dir, ["status"]);
  const files = [waiting, running, undelivered, openHigh].map((list) => list.map(({ file }) => file));
  assert.deepEqual([files, gate], [[[typing], [starting], [done], [done]], true]);
});
