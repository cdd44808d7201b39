// `pause`, `resume` and `ack`.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { posixOnly, tempDir } from "../support/files.js";
import { at, autoPause, project } from "./project.js";
import { run, runJson } from "./support.js";

const HASH = "3f2a9c1d5e7b8a60";

test("pause replaces an automatic pause, and resume ends it with the failure count", () => {
  const dir = project({
    "state/paused": autoPause("failures", 0),
    "state/failures.json": '{"consecutive":3}',
  });
  assert.match(run(dir, ["pause"]).stdout, /^Reviews are paused until you run: .*cli\.mjs\S* resume\n$/);
  assert.deepEqual(state.readPauseInfo(dir), { manual: true });
  assert.equal(run(dir, ["resume"]).stdout, "Reviews have resumed.\n");
  assert.deepEqual([state.isPaused(dir), state.readFailureCount(dir)], [false, 0]);
  assert.match(run(dir, ["resume"]).stdout, /^Reviews were not paused/);

  assert.deepEqual(runJson(dir, ["pause"]), { paused: true });
  assert.deepEqual(runJson(dir, ["resume"]), { paused: false, wasPaused: true });
  assert.deepEqual(runJson(dir, ["resume"]), { paused: false, wasPaused: false });
});

test("a change that cannot be made exits with 1 and says why", posixOnly, () => {
  const [dir, elsewhere] = [project(), tempDir()];
  fs.symlinkSync(elsewhere, at(dir, "state"));
  for (const args of [["pause"], ["ack", HASH, "fine"]]) {
    const { status, stdout, stderr } = run(dir, args);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /symbolic link/);
  }
  assert.deepEqual(fs.readdirSync(elsewhere), []);
});

test("ack adds, lists and removes, in shards and in the legacy file", () => {
  const legacy = { old: { reason: "by design", ts: "2020-01-02T03:04:05.000Z" }, odd: null };
  const dir = project({ "state/acks.json": JSON.stringify(legacy) });
  const added = run(dir, ["ack", HASH, "the input", "is trusted"]);
  assert.equal(added.stderr, "");
  assert.ok(added.stdout.startsWith(`Stored ${HASH}, but it acknowledges no open finding.\n`));
  assert.equal(state.readAcks(dir)[HASH].reason, "the input is trusted");
  assert.match(
    run(dir, ["ack", "--list"]).stdout,
    /^HASH.*\nodd\nold +2020-01-02 03:04:05 {2}by design\n3f2a9c1d5e7b8a60 .* the input is trusted\n$/,
  );
  assert.deepEqual(runJson(dir, ["ack", "--list"]), state.readAcks(dir));

  assert.match(run(dir, ["ack", "--remove", HASH]).stdout, /^Removed/);
  assert.deepEqual(runJson(dir, ["ack", "--remove", "old"]), { hash: "old", removed: true });
  assert.deepEqual(Object.keys(state.readAcks(dir)), ["odd"]);
  const again = run(dir, ["ack", "--remove", HASH]);
  assert.deepEqual([again.status, again.stdout], [1, ""]);
  assert.match(again.stderr, /is not acknowledged/);
});

test("a hash of another shape is stored, with a note", () => {
  const dir = project();
  const { stdout, stderr } = run(dir, ["ack", "--json", "--", "__proto__", "-1 is fine"]);
  assert.deepEqual(JSON.parse(stdout), { hash: "__proto__", reason: "-1 is fine" });
  assert.match(stderr, /16 hex digits/);
  assert.match(run(dir, ["ack", "--list"]).stdout, /__proto__ .* -1 is fine/);
});
