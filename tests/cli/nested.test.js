// A project inside a project. Each has its own state, and the stop gate blocks on both.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hashConcernBody, readAcks } from "codex-pair-state";
import { posixOnly, times, write } from "../support/files.js";
import { at, beside, log, project, review, source } from "./project.js";
import { run, runJson } from "./support.js";

const HASH = hashConcernBody("a.js:Rounds down.");
const acks = (...dirs) => dirs.map((dir) => Object.keys(readAcks(dir)));

function withFinding(dir) {
  write(at(dir, "context.md"), "---\nblockOn: HIGH\n---\n");
  log(dir, review(source(dir, "a.js"), { high: ["Rounds down."] }));
  return dir;
}

function monorepo() {
  const root = project();
  return [root, withFinding(join(root, "packages", "pay"))];
}

test("from the root, the command sees a nested project's findings and files", () => {
  const [root, pay] = monorepo();
  const file = join(pay, "a.js");
  beside(pay, "debounce", source(pay, "b.js"), { generation: 1, burstStartedAt: Date.now() });
  const [finding, ...others] = runJson(root, ["findings"]);
  assert.deepEqual([finding.file, finding.hash, finding.project, others], [file, HASH, pay, []]);
  assert.match(run(root, ["findings"]).stdout, /packages.pay.a\.js[\s\S]*1 open finding/);
  assert.match(
    run(root, ["status"]).stdout,
    /Findings +1 high and open, in packages.pay.a\.js; the stop gate is on\n +Nested +packages.pay, with 1 unfinished/,
  );
  assert.match(run(root, ["doctor"]).stdout, /For a nested project: .* doctor --dir .*pay"?\n$/);
  assert.equal(runJson(root, ["why", file, "--dir", root]).state, "reviewed");
  assert.equal(runJson(root, ["log", "--file", "packages/pay/a.js"]).verdict, "concerns");
});

test("an acknowledgement is stored, listed and removed in the project of its finding", () => {
  const [root, pay] = monorepo();
  assert.match(
    run(root, ["ack", HASH, "by design"]).stdout,
    /^Acknowledged \w+ in the project packages.pay\./,
  );
  assert.deepEqual([acks(root, pay), runJson(root, ["findings"])], [[[], [HASH]], []]);
  assert.match(run(root, ["ack", "--list"]).stdout, /packages.pay:\n.*\n.*by design\n.*Rounds down/);
  assert.equal(run(root, ["ack", "--remove", HASH]).status, 0);
  assert.deepEqual(acks(root, pay), [[], []]);
});

test("from inside a nested project, ack reaches the projects around it, unless --dir names one", () => {
  const [root, pay] = monorepo();
  const here = join(root, "packages", "cart");
  write(at(here, "context.md"), "");
  run(here, ["ack", HASH, "by design"]);
  assert.deepEqual(acks(root, pay, here), [[], [HASH], []]);
  run(here, ["ack", "--remove", HASH]);
  run(here, ["ack", HASH, "by design", "--dir", here]);
  assert.deepEqual(acks(root, pay, here), [[], [], [HASH]]);
});

test("a hash that several projects have goes to the current one, and else needs --dir", () => {
  const [root, pay] = monorepo();
  const cart = withFinding(join(withFinding(root), "packages", "cart"));
  run(root, ["ack", HASH, "by design"]);
  const { status, stderr } = run(root, ["ack", HASH, "by design"]);
  assert.ok(status === 1 && ["--dir", pay, cart].every((text) => stderr.includes(text)), stderr);
  assert.deepEqual(acks(root, pay, cart), [[HASH], [], []]);
});

test(
  "the search follows no link and leaves out node_modules, and a broken log hides no other",
  posixOnly,
  () => {
    const [root] = monorepo();
    withFinding(join(root, "node_modules", "dependency"));
    fs.symlinkSync(withFinding(project()), join(root, "linked"));
    write(at(join(root, "broken"), "context.md"), "");
    fs.mkdirSync(at(join(root, "broken"), "log.jsonl"));
    const { status, stdout, stderr } = run(root, ["findings", "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).length], [0, 1]);
    assert.match(stderr, /broken cannot be read/);
  },
);

test("a search that stops at its limit says so", () => {
  const root = project();
  for (const n of times(10_000)) fs.mkdirSync(join(root, `${n}`));
  assert.match(run(root, ["findings"]).stderr, /stopped after 10000 folders/);
});
