import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflightLockPath } from "codex-pair-state";
import { age, posixOnly, tempDir, write } from "../support/files.js";
import { needsGit, repository } from "../support/git.js";
import { ago, at, autoPause, beside, HOUR, log, project, review, snapshot, source } from "./project.js";
import { NO_SUCH_PID, run, runJson, startReview } from "./support.js";

/** Checks the JSON, and that the text starts with the same sentence. Gives the text. */
function assertWhy(dir, name, state, reason, options) {
  const json = runJson(dir, ["why", name], options);
  assert.deepEqual(json, { file: join(dir, name), state, reason: json.reason }, json.reason);
  assert.match(json.reason, reason);
  const { status, stdout, stderr } = run(dir, ["why", name], options);
  assert.deepEqual([status, stderr, stdout.split("\n")[0]], [0, "", json.reason]);
  return stdout;
}

const overCap = (file, ms) => ({
  file,
  level: "info",
  reason: "over-cap (31000 > 20000)",
  timestamp: ago(ms),
});

test("a reviewed file points to its findings, whatever notes follow, and nothing is written", () => {
  const dir = project();
  const file = source(dir, "src/a.js");
  log(dir, { file, verdict: "error" }, review(file, { high: ["one"], low: ["two"] }), {
    file,
    verdict: "retried",
  });
  const before = snapshot(dir);
  const text = assertWhy(dir, "src/a.js", "reviewed", /as it is now, with 2 open concerns\.$/);
  assert.match(text, /Still open +1 high, 1 low\n\nNext: .* findings "?src.a\.js"?\n$/);
  assert.deepEqual(snapshot(dir), before);
});

test("an edit counts as unreviewed from when the review began, not from when it ended", () => {
  const dir = project();
  const file = source(dir, "a.js");
  log(dir, { file, verdict: "skipped", reason: "coalesced", timestamp: ago(74_000) }, review(file));
  age(file, 75_000);
  assert.match(assertWhy(dir, "a.js", "changed", /during its last review/), /Dropped +an edit/);
  age(file, 0);
  assertWhy(dir, "a.js", "changed", /has changed since/);
  fs.rmSync(file);
  assertWhy(dir, "a.js", "changed", /was deleted/);
});

test("a review is partial only if the note on the file's size is its own", () => {
  const dir = project();
  const [big, shrunk, retried] = ["big.js", "shrunk.js", "retried.js"].map((name) => source(dir, name));
  log(
    dir,
    overCap(retried, HOUR / 2),
    overCap(shrunk, 99_000),
    review(shrunk, {}, { timestamp: ago(98_000) }),
  );
  log(dir, overCap(big, 91_000), review(shrunk), review(retried), review(big));
  assert.match(assertWhy(dir, "big.js", "partly-reviewed", /only a part/), /31000[\s\S]*maxFileBytes/);
  for (const name of ["shrunk.js", "retried.js"]) assertWhy(dir, name, "reviewed", /no concerns/);
});

test("a failure or a skip gives the log's reason, and a file that it does not name says so", () => {
  const dir = project();
  const [slow, paused] = ["slow.js", "paused.js", "new.js"].map((name) => source(dir, name));
  log(dir, review(slow), { file: slow, verdict: "timeout", reason: "no answer\nat all" });
  log(dir, { file: paused, verdict: "skipped", reason: "auto-paused (quota)" });
  assertWhy(dir, "slow.js", "failed", /failed: no answer\.$/);
  assert.match(assertWhy(dir, "paused.js", "skipped", /auto-paused/), /Nothing excludes it now/);
  assertWhy(dir, "new.js", "never", /no rule excludes it/);
  assertWhy(dir, "typo.js", "never", /does not exist/);
});

test("it names the pattern behind a skip that left no entry, unless the log knows better", () => {
  const dir = project({ ignore: "# made by tools\r\ngen/\r\n", include: "*.ts\n*.{js,jsx}\n" });
  for (const name of ["User.Mapper.ts", "gen/a.ts", "a.js"]) source(dir, name);
  assertWhy(dir, "User.Mapper.ts", "skipped", /contains `\.map`/);
  assertWhy(dir, "a.js", "skipped", /no rule of \.codex-pair\/include/);
  assert.match(run(dir, ["why", "a.js"]).stdout, /include:2: .*\{a,b\}[\s\S]*Next: .* doctor\n$/);
  log(dir, review(join(dir, "User.Mapper.ts")));
  assertWhy(dir, "User.Mapper.ts", "reviewed", /no concerns/);
  if (!posixOnly.skip) assertWhy(dir, "gen/a.ts", "skipped", /`gen\/` on line 2 of \.codex-pair\/ignore/);
  write(at(dir, "include"), "[z-a]\n");
  assertWhy(dir, "a.js", "failed", /line 1 of \.codex-pair\/include makes the hook fail/);
});

test("each state goes before the next: disabled, paused, running, waiting", async (t) => {
  const dir = project({ "state/paused": autoPause("quota", 0) });
  const file = source(dir, "a.js");
  beside(dir, "debounce", file, { generation: 1, reviewedGen: 0, burstStartedAt: Date.now() });
  const holder = await startReview(t, dir, "a.js");
  assertWhy(dir, "a.js", "disabled", /CODEX_PAIR_DISABLED/, { env: { CODEX_PAIR_DISABLED: "1" } });
  assert.match(assertWhy(dir, "a.js", "paused", /quota/), /Next: .* resume\n$/);
  write(at(dir, "state/paused"), autoPause("quota", 24 * HOUR));
  assertWhy(dir, "a.js", "running", /being reviewed now/);
  await holder.kill();
  assertWhy(dir, "a.js", "waiting", /edits have settled/);
  fs.rmSync(at(dir, "state/debounce"), { recursive: true });
  assert.match(assertWhy(dir, "a.js", "failed", /was killed/), /Next: .* doctor --fix\n$/);
});

test("a lock that holds only a pid, and a worker's marker, count as a review", () => {
  const dir = project();
  const [bare, marked] = [source(dir, "bare.js"), source(dir, "marked.js")];
  age(write(inflightLockPath(dir, bare), `${process.pid}`), 10_000);
  assertWhy(dir, "bare.js", "running", /being reviewed now/);
  age(bare, 0);
  assertWhy(dir, "bare.js", "running", /as it was before its last edit/);
  write(inflightLockPath(dir, bare), `${NO_SUCH_PID}`);
  assertWhy(dir, "bare.js", "running", /does not run here/);
  const marker = beside(dir, "reviewing", marked, { at: Date.now() });
  assertWhy(dir, "marked.js", "running", /being reviewed now/);
  age(marker, 300_000);
  assert.match(assertWhy(dir, "marked.js", "failed", /was killed/), /Next: .* doctor --fix\n$/);
});

test("the project is the file's own, and a path may start at the project's top", () => {
  const dir = project();
  const file = source(dir, "src/a.js");
  log(dir, review(file));
  for (const [cwd, ...args] of [
    [project({ "state/paused": "" }), file],
    [join(dir, "src"), "a.js"],
    [join(dir, "src"), "src/a.js"],
    [tempDir(), "src/a.js", "--dir", dir],
  ]) {
    const json = runJson(cwd, ["why", ...args]);
    assert.deepEqual([json.file, json.state], [file, "reviewed"]);
  }
  assertWhy(tempDir(), "a.js", "disabled", /no folder at or above it/);
});

test("a file is known under the spelling that the hook logged", posixOnly, () => {
  const [dir, link] = [project({ ignore: "/b.js" }), join(tempDir(), "link")];
  fs.symlinkSync(dir, link);
  source(dir, "a.js");
  log(dir, review(join(link, "a.js")));
  assertWhy(dir, "a.js", "reviewed", /no concerns/);
  assert.equal(runJson(dir, ["why", source(dir, "b.js"), "--dir", link]).state, "skipped");
});

test("a linked worktree is pointed to the main checkout's project", needsGit, () => {
  const [main, linked] = [project(), join(tempDir(), "linked")];
  repository(main)("worktree", "add", linked);
  source(linked, "src/a.js");
  const text = assertWhy(linked, "src/a.js", "disabled", /linked git worktree/);
  assert.ok(text.split("\n").at(-2).includes(main) && text.includes(at(linked, "context.md")), text);
  const { status, stderr } = run(linked, ["status"]);
  assert.ok(status === 1 && stderr.includes(main), stderr);
});
