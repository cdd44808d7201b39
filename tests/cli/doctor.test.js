import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { hostPlatform } from "../../scripts/lib/rust.js";
import { age, filesIn, posixOnly, read, rootOnly, SAVED_FORMS, tempDir, write } from "../support/files.js";
import { BACKEND, inProcess } from "../support/processes.js";
import { at, autoPause, beside, HOUR, project, snapshot } from "./project.js";
import { installWithoutAddon, NO_SUCH_PID, run, runJson, startReview } from "./support.js";

const examine = (dir, options) => runJson(dir, ["doctor"], options).findings;
const nameOf = (dir, path) => path && relative(at(dir, ""), path).replaceAll("\\", "/");
const brief = (dir, findings) => findings.map(({ kind, path }) => `${kind} ${nameOf(dir, path)}`).sort();

/** Checks that doctor finds just `expected` without a change, and that `--fix` leaves just `left`. */
function findAndFix(dir, expected, left = []) {
  const before = snapshot(dir);
  const { status, stdout } = run(dir, ["doctor", "--json"]);
  const { findings } = JSON.parse(stdout);
  assert.deepEqual([status, brief(dir, findings)], [expected.length > 0 ? 1 : 0, expected.toSorted()]);
  assert.deepEqual(snapshot(dir), before);

  const mended = run(dir, ["doctor", "--fix", "--json"]);
  const report = JSON.parse(mended.stdout);
  assert.deepEqual([mended.status, brief(dir, report.findings)], [left.length > 0 ? 1 : 0, left.toSorted()]);
  assert.deepEqual(brief(dir, examine(dir)), left.toSorted());
  return { causes: findings.map(({ cause }) => cause).join("\n"), fixed: report.fixed };
}

test("a project in use has no problems, and the backend is named", async (t) => {
  const dir = project({ "state/paused": autoPause("quota", 7 * HOUR) });
  state.addAck(dir, "h", { reason: "fine" });
  state.recordReviewFailure(dir, "x");
  await state.setCachedConcerns(dir, "abcdef", { high: [], med: [], low: [] });
  await state.updateRepetitions(dir, "a.js", ["h"]);
  await state.appendLog(dir, { verdict: "none" });
  await startReview(t, dir, "a.js");
  const before = snapshot(dir);
  findAndFix(dir, []);
  assert.deepEqual(snapshot(dir), before);
  assert.match(run(dir, ["doctor"]).stdout, new RegExp(`Backend +${BACKEND} .*because[^]*No problems found`));
});

test("a file is not damaged by the way it was saved", () => {
  for (const save of Object.values(SAVED_FORMS)) {
    const files = { "state/acks.json": save('{"h":{"reason":"r"}}\n'), "log.jsonl": save("{}\n{}\n") };
    assert.deepEqual(examine(project(files)), []);
  }
});

test("the text names the path, the cause and the cure, and then where the file is kept", () => {
  const dir = project({ "state/acks.json": '{"h":{"reason":"tru' });
  assert.match(
    run(dir, ["doctor"]).stdout,
    /Problem .*acks\.json\n {2}Cause .*not valid JSON.*line 1, column 20.*\n {2}Cure +Set it aside\.\n {2}Run +.*cli\.mjs\S* doctor --fix\n\n1 problem; 1 fixable with --fix\.\n$/,
  );
  assert.match(
    run(dir, ["doctor", "--fix"]).stdout,
    /Fixed .*acks\.json\n.*\n {2}Kept .*set-aside.*\n\nFixed 1 problem; none left/,
  );
});

test("damaged files are set aside byte for byte, and others' files are left alone", () => {
  const damaged = {
    "state/acks.json": '{"h":{"reason":"tru',
    "state/acks/a.json": '{"hash":"h"}',
    "state/failures.json": "",
    "state/repetitions/b.json": "[".repeat(200),
    "cache/ab/c.json": "\0\0\0",
    "log.jsonl": '{"n":1}\n{"n":\0\0{"n":2}\n',
  };
  const others = {
    "state/broker.json": "{",
    [`state/broker.json.tmp.${NO_SUCH_PID}`]: "{",
    "state/pending/x.json": "{",
    "state/repetitions.json": "{",
    "state/repetitions/later.json": '{"v":3}',
    "state/acks/notes.txt": "{",
  };
  const dir = project({ ...damaged, ...others });
  const { fixed } = findAndFix(
    dir,
    Object.keys(damaged).map((name) => `damaged ${name}`),
  );
  assert.deepEqual(
    Object.fromEntries(fixed.map(({ path, keptAt }) => [nameOf(dir, path), read(keptAt)])),
    damaged,
  );
  assert.equal(read(at(dir, "log.jsonl")), '{"n":1}\n{"n":2}\n');
  for (const [name, content] of Object.entries(others)) assert.equal(read(at(dir, name)), content);
});

test("a folder, a file or a pipe in the wrong place is set aside", posixOnly, () => {
  const dir = project({ "state/failures.json/inner": "kept", "state/inflight": "" });
  execFileSync("mkfifo", [at(dir, "log.jsonl"), at(dir, "state/acks.json")]);
  const names = ["log.jsonl", "state/acks.json", "state/failures.json", "state/inflight"];
  findAndFix(
    dir,
    names.map((name) => `damaged ${name}`),
  );
  assert.equal(filesIn(at(dir, "state/set-aside")).length, 4);
});

test("a file that a writer replaces while --fix waits for its claim stays", async (t) => {
  const dir = project({ "state/failures.json": "{" });
  // The oldest possible claim, from another machine. It is evicted after a second.
  const { lockPath } = await startReview(t, dir, "a.js");
  const domain = JSON.parse(read(lockPath).split("\n")[1]).domain.replace(/^./, (digit) =>
    digit === "1" ? "2" : "1",
  );
  const claim = write(at(dir, `state/locks/pause.${Date.now()}.${domain}.1.1.1.00000000`), "");
  const writer = inProcess(
    t,
    async ({ fs, tell, locks, claim, target }) => {
      const contended = new Promise((resolve) => fs.watch(locks, resolve));
      await tell();
      await contended;
      fs.writeFileSync(target, '{"consecutive":1}');
      fs.rmSync(claim, { force: true });
    },
    { locks: dirname(claim), claim, target: at(dir, "state/failures.json") },
  );
  await writer.next();
  run(dir, ["doctor", "--fix"]);
  await writer.result();
  assert.equal(state.readFailureCount(dir), 1);
});

test("a pause is named, and left for a person to end", () => {
  for (const [sentinel, cause] of [
    [autoPause("quota", 0), /quota ran out: usage limit reached/],
    [autoPause("failures", 0), /too many failures/],
    ["", /paused by hand/],
    [autoPause("quota", 0, { manual: true }), /never expires/],
    ['{"v":1,"kind":"quo', /damaged automatic pause/],
  ]) {
    const dir = project({ "state/paused": sentinel, "state/failures.json": '{"consecutive":3}' });
    assert.match(findAndFix(dir, ["paused state/paused"], ["paused state/paused"]).causes, cause);
    assert.deepEqual([read(at(dir, "state/paused")), state.readFailureCount(dir)], [sentinel, 3]);
  }
});

test("a count left at its threshold is cleared", () => {
  const dir = project({ "state/failures.json": '{"v":1,"consecutive":3}' });
  assert.match(findAndFix(dir, ["failure-count state/failures.json"]).causes, /still 3/);
  assert.equal(state.readFailureCount(dir), 0);
});

test("a killed review's lock is freed, and a live one stays even past its time", async (t) => {
  const dir = project();
  const [killed, slow] = await Promise.all([startReview(t, dir, "a.js"), startReview(t, dir, "b.js")]);
  await killed.kill();
  const overdue = `doubtful-lock ${nameOf(dir, age(slow.lockPath, 2 * HOUR))}`;
  const { causes } = findAndFix(dir, [`dead-lock ${nameOf(dir, killed.lockPath)}`, overdue], [overdue]);
  assert.match(causes, /a\.js \(pid \d+\) was killed/);
});

test("--fix removes a killed review's marker with its lock, and leaves a live one's", async (t) => {
  const dir = project();
  const [, live] = ["a.js", "b.js"].map((name) =>
    age(beside(dir, "reviewing", join(dir, name), { at: Date.now() - 1000 }), 1000),
  );
  const [killed] = await Promise.all([startReview(t, dir, "a.js"), startReview(t, dir, "b.js")]);
  await killed.kill();
  assert.equal(run(dir, ["doctor", "--fix"]).status, 0);
  assert.deepEqual(fs.readdirSync(dirname(live)), [basename(live)]);
});

test("a marker without a lock goes while the gate waits for it, but not as its review starts", async (t) => {
  const dir = project();
  const marker = (name, minutes) =>
    nameOf(dir, age(beside(dir, "reviewing", join(dir, name), {}), minutes * 60_000));
  const kept = [marker("starting.js", 0), marker("slow.js", 5), marker("forgotten.js", 15)];
  const gone = [marker("killed.js", 5), marker("torn.js", 5), marker("killed-twice.js", 5)];
  age(write(at(dir, gone[1]), "{"), 300_000);
  const litter = nameOf(dir, age(write(at(dir, "state/reviewing/.DS_Store"), ""), 300_000));
  const [killed] = await Promise.all(["killed-twice.js", "slow.js"].map((name) => startReview(t, dir, name)));
  await killed.kill();
  const left = [`foreign-file ${litter}`];
  const lock = `dead-lock ${nameOf(dir, age(killed.lockPath, 600_000))}`;
  const { causes } = findAndFix(dir, [...gone.map((name) => `killed-review ${name}`), lock, ...left], left);
  assert.match(causes, /killed\.js was killed and left this marker, so the stop gate waits/);
  assert.deepEqual(
    filesIn(at(dir, "state/reviewing")),
    [...kept, litter].map((name) => basename(name)).sort(),
  );
});

test("a lock with a bare pid is freed only when the pid is gone and its time is up", () => {
  const [old, fresh, live] = ["a", "b", "c"].map((digit) => `state/inflight/${digit.repeat(16)}`);
  const litter = "state/inflight/.DS_Store";
  const dir = project({
    [old]: `${NO_SUCH_PID}`,
    [fresh]: `${NO_SUCH_PID}`,
    [live]: `${process.pid}`,
    [litter]: "",
  });
  for (const name of [old, live, litter]) age(at(dir, name), HOUR / 2);
  const left = [`doubtful-lock ${fresh}`, `foreign-file ${litter}`];
  findAndFix(dir, [`dead-lock ${old}`, ...left], left);
  assert.equal(filesIn(at(dir, "state/inflight")).length, 3);
});

test("killed writers' temporary files go, and live writers' stay", async (t) => {
  const dir = project();
  const { domain, start, thread } = JSON.parse(
    read((await startReview(t, dir, "a.js")).lockPath).split("\n")[1],
  );
  const tag = `${Date.now()}.${domain}.${NO_SUCH_PID}.${start}.${thread}.0000abcd`;
  const orphans = [
    `tmp.${tag}`,
    `state/locks/log.${tag}`,
    `cache/ab/tmp.${tag}`,
    `log.jsonl.tmp.${NO_SUCH_PID}`,
    `state/acks/a.json.tmp.${NO_SUCH_PID}.9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d`,
  ];
  for (const name of orphans) write(at(dir, name), "{");
  write(at(dir, `state/locks/pause.${tag}/0`), "");
  const inUse = write(at(dir, `state/failures.json.tmp.${process.pid}`), "{");
  findAndFix(
    dir,
    [...orphans, `state/locks/pause.${tag}`].map((name) => `leftover ${name}`),
  );
  assert.ok(fs.existsSync(inUse));
});

test("links are named, and nothing behind one is touched", posixOnly, async () => {
  const [dir, elsewhere] = [project({ "state/x": "" }), tempDir()];
  const links = {
    "log.jsonl": "log",
    cache: ".",
    "state/acks": ".",
    "state/inflight": ".",
    "state/paused": "log",
  };
  for (const name of ["log", "a.json", "ab/a.json", "a".repeat(16)])
    age(write(join(elsewhere, name), "{"), HOUR);
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(join(elsewhere, target), at(dir, name));
  const before = snapshot(elsewhere);
  const left = ["link state/acks", "link state/inflight", "link state/paused", "paused state/paused"];
  const { causes } = findAndFix(dir, ["link log.jsonl", "link cache", ...left], left);
  assert.match(causes, /symbolic link to .*log\. .* reviews are not logged/);
  await state.appendLog(dir, { n: 1 });
  assert.deepEqual([read(at(dir, "log.jsonl")), snapshot(elsewhere)], ['{"n":1}\n', before]);
});

test("a repair that would go through a link fails, and says so", posixOnly, () => {
  const [dir, elsewhere] = [project({ "state/acks.json": "{" }), tempDir()];
  fs.symlinkSync(elsewhere, at(dir, "state/set-aside"));
  const { status, stdout } = run(dir, ["doctor", "--fix"]);
  assert.match(stdout, /Failed .*symbolic link/);
  assert.deepEqual([status, read(at(dir, "state/acks.json")), filesIn(elsewhere)], [1, "{", []]);
});

test(".codex-pair itself may be a link", posixOnly, () => {
  const dir = tempDir();
  fs.symlinkSync(at(project({ "state/acks.json": "{" }), ""), join(dir, ".codex-pair"));
  findAndFix(dir, ["damaged state/acks.json"]);
});

test("a folder without write permission is named, to root too", posixOnly, (t) => {
  const dir = project({ "state/x": "" });
  fs.chmodSync(at(dir, "state"), 0o555);
  t.after(() => fs.chmodSync(at(dir, "state"), 0o755));
  assert.match(findAndFix(dir, ["unwritable state"], ["unwritable state"]).causes, /not writable.*mode 555/);
});

test("folders that another user made are named", rootOnly, (t) => {
  const [dir, cli] = [project({ "state/acks.json": "{}" }), installWithoutAddon()];
  for (const folder of [dir, dirname(dir), join(cli, "../../..")]) fs.chmodSync(folder, 0o755);
  fs.chmodSync(at(dir, "state/acks.json"), 0o600);
  const nobody = { cli, uid: 65_534, gid: 65_534, env: { CODEX_PAIR_BACKEND: "wasm" } };
  if (run(dir, ["--version"], nobody).error) return t.skip("only root can run this node");
  const findings = examine(dir, nobody);
  assert.deepEqual(brief(dir, findings), ["unreadable state/acks.json", "unwritable ", "unwritable state"]);
  for (const { cause } of findings) assert.match(cause, /EACCES/);
});

test("bad variables are named with their value", () => {
  const dir = project();
  const env = {
    CODEX_PAIR_QUOTA_PAUSE_TTL_MS: "6h",
    CODEX_PAIR_MAX_LOG_BYTES: "-1",
    CODEX_PAIR_BACKEND: "fast",
  };
  const { status, stdout } = run(dir, ["doctor", "--fix"], { env });
  assert.equal(status, 1);
  assert.match(stdout, /CODEX_PAIR_BACKEND must be native or wasm, not "fast"/);
  assert.match(stdout, /CODEX_PAIR_MAX_LOG_BYTES=-1 is ignored/);
  assert.match(stdout, /CODEX_PAIR_QUOTA_PAUSE_TTL_MS=6h is ignored.*21600000.*\n.*milliseconds/);
  assert.deepEqual(examine(dir, { env: { CODEX_PAIR_QUOTA_PAUSE_TTL_MS: "0" } }), []);
});

test("a missing addon is named, unless WASM was asked for", () => {
  const [dir, cli] = [project(), installWithoutAddon()];
  const under = (backend) => runJson(dir, ["doctor"], { cli, env: { CODEX_PAIR_BACKEND: backend } });
  const { backend, findings } = under("");
  assert.deepEqual([backend.backend, brief(dir, findings)], ["wasm", ["no-addon null"]]);
  assert.match(findings[0].cause, /@codex-pair-state\/\S+ is not installed/);
  assert.match(under("native").findings[0].cause, /Every hook fails: CODEX_PAIR_BACKEND is native/);
  assert.deepEqual(under("wasm").findings, []);
});

test("a vendored copy's addon that is damaged or lost is named", () => {
  const [dir, copy, name] = [project(), tempDir(), `${hostPlatform()}.node`];
  const manifest = runJson(dir, ["vendor", copy, "--only", "cli"]);
  const vendored = { cli: join(copy, "cli.mjs"), env: { CODEX_PAIR_BACKEND: "" } };
  const assertNamed = (cause) => {
    assert.deepEqual(brief(dir, examine(dir, vendored)), ["no-addon null"]);
    assert.match(run(dir, ["doctor"], vendored).stdout, new RegExp(`because .*${cause}[^]*Cause .*${cause}`));
  };
  const files = [...manifest.files, name];
  write(join(copy, "vendored.json"), JSON.stringify({ name: "codex-pair-state", files }));
  assertNamed(`${name} is missing.*gitignore`);
  write(join(copy, name), "version https://git-lfs.github.com/spec/v1");
  assertNamed(`${name} cannot be loaded`);
});

test("a platform that has no addon is no problem", () => {
  const preload = write(
    join(tempDir(), "arch.cjs"),
    'Object.defineProperty(process, "arch", { value: "mips" });',
  );
  const env = { CODEX_PAIR_BACKEND: "", NODE_OPTIONS: `--require ${JSON.stringify(preload)}` };
  const options = { cli: installWithoutAddon(), env };
  const { status, stdout } = run(project(), ["doctor"], options);
  assert.match(stdout, /Backend +wasm .*because there is no addon for \w+-mips\n[\s\S]*No problems found/);
  assert.equal(status, 0);
  assert.match(run(project(), ["status"], options).stdout, /^Reviews are on\.\n/);
});
