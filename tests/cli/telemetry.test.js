import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { aggregateTelemetry } from "codex-pair-state/hooks";
import { tempDir, write } from "../support/files.js";
import { jsonLines } from "./project.js";
import { run, runJson } from "./support.js";

const asHome = (home) => ({ env: { HOME: home, USERPROFILE: home } });

test("it reports the log in the home folder, or the one named, outside any project", () => {
  const home = tempDir();
  const events = [
    ...["plan", "build", "build", "7"].map((name) => ({ event: "command", name })),
    ...["fired", "fired", "bypassed"].map((outcome) => ({ event: "gate", name: "review", outcome })),
  ];
  const log = write(join(home, ".claude", "metrics", "telemetry.jsonl"), jsonLines(events));
  assert.equal(
    run(home, ["telemetry"], asHome(home)).stdout,
    `7 events in ${log}

Commands that users typed
  /build: 2
  /7: 1
  /plan: 1

Skills, whoever invoked them
  none

Gates
  review: 1 of 3 bypassed (33.3%)
`,
  );
  assert.deepEqual(runJson(tempDir(), ["telemetry", "--log", log]), aggregateTelemetry(log));
});

test("without a log it says so, and --json is still JSON", () => {
  const home = tempDir();
  const { status, stdout } = run(home, ["telemetry"], asHome(home));
  assert.equal(status, 0);
  assert.match(stdout, /telemetry\.jsonl does not exist\. Telemetry is off/);
  assert.equal(runJson(home, ["telemetry"], asHome(home)).total_events, 0);
});
