import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { aggregateTelemetry, isTelemetryEnabled } from "codex-pair-state/hooks";
import { SAVED_FORMS, tempDir, write } from "../support/files.js";

function newHome() {
  process.env.HOME = process.env.USERPROFILE = tempDir();
  return join(process.env.HOME, ".claude");
}

const event = (event, name, outcome) => `${JSON.stringify({ event, name, outcome })}\n`;
const aggregate = (content) => aggregateTelemetry(write(join(tempDir(), "log.jsonl"), content));

test("only a literal true in the home folder is consent", () => {
  const consent = join(newHome(), "telemetry.json");
  assert.equal(isTelemetryEnabled(), false);
  for (const text of [
    '{"enabled":"true"}',
    '{"enabled":1}',
    '{"enabled":false}',
    '{"enabled":true',
    "true",
    "",
  ]) {
    write(consent, text);
    assert.equal(isTelemetryEnabled(), false, text);
  }
  for (const [form, save] of Object.entries(SAVED_FORMS)) {
    write(consent, save('{\n"enabled": true\n}'));
    assert.equal(isTelemetryEnabled(), true, form);
  }
});

for (const [form, save] of Object.entries(SAVED_FORMS)) {
  test(`a log of many chunks is summed up: ${form}`, () => {
    const round = [
      event("command", "plan"),
      event("command", "上🛑\u2028").repeat(2),
      event("skill", "__proto__"),
      event("gate", "review", "fired").repeat(2),
      event("gate", "review", "bypassed"),
      event("gate", "idle"),
      event("other"),
      '[1]\n7\nnull\n{"event":"comm\n\0\0\n',
    ];
    const summary = aggregate(save(round.join("").repeat(3000)));
    assert.deepEqual(summary, {
      total_events: 27_000,
      command_usage: { "上🛑\u2028": 6000, plan: 3000 },
      skill_usage: { ["__proto__"]: 3000 },
      gates: {
        review: { fired: 6000, bypassed: 3000, bypass_rate: 0.3333 },
        idle: { fired: 0, bypassed: 0, bypass_rate: 0 },
      },
    });
  });
}

test("names are ranked by use, then by first appearance, and need not be strings", () => {
  const log = ["z", undefined, null, "b", "b", ["x"]].map((name) => event("skill", name)).join("");
  assert.deepEqual(Object.keys(aggregate(log.trim()).skill_usage), ["b", "z", "?", "null", '["x"]']);
});

test("a rate near a tie is rounded as Python does", () => {
  const rate = (bypassed, all) =>
    aggregate(
      event("gate", "g", "bypassed").repeat(bypassed) + event("gate", "g", "fired").repeat(all - bypassed),
    ).gates.g.bypass_rate;
  assert.deepEqual([rate(1, 32), rate(3, 32), rate(1, 160), rate(3, 160)], [0.0312, 0.0938, 0.0063, 0.0187]);
});

test("a UTF-16 log may go on in UTF-8", () => {
  const line = event("skill", "a");
  assert.deepEqual(
    aggregate(Buffer.concat([SAVED_FORMS["in UTF-16"](line), Buffer.from(line)])).skill_usage,
    {
      a: 2,
    },
  );
});

test("a line over 16 MiB is skipped, and the next one counts", () => {
  assert.deepEqual(aggregate(event("skill", "x".repeat(16 << 20)) + event("skill", "a")).skill_usage, {
    a: 1,
  });
});

test("the default log is in the home folder; a missing one is empty, and a folder is an error", () => {
  const claude = newHome();
  assert.deepEqual(aggregateTelemetry(), { total_events: 0, command_usage: {}, skill_usage: {}, gates: {} });
  write(join(claude, "metrics", "telemetry.jsonl"), event("command", "plan"));
  assert.equal(aggregateTelemetry().total_events, 1);
  assert.throws(() => aggregateTelemetry(claude), { code: "EISDIR" });
  assert.throws(() => aggregateTelemetry(1), { name: "TypeError", message: /^logPath/ });
});
