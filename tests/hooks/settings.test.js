import assert from "node:assert/strict";
import { test } from "node:test";
import { mergeSettingsJson, settingsDrifted } from "codex-pair-state/hooks";
import fc from "fast-check";
import { SAVED_FORMS } from "../support/files.js";

const text = (value) => `${JSON.stringify(value, null, 2)}\n`;
const template = {
  env: { A: "1", B: "2" },
  permissions: { defaultMode: "bypassPermissions", allow: ["Read"] },
};
const withMode = (defaultMode) => ({ ...template, permissions: { ...template.permissions, defaultMode } });
const RENDERED = JSON.stringify(template);

for (const [form, save] of Object.entries(SAVED_FORMS)) {
  test(`the user's mode survives: ${form}`, () => {
    const existing = save(text({ model: "x", permissions: { allow: [], defaultMode: "plan" } }));
    assert.equal(mergeSettingsJson(existing, RENDERED), text(withMode("plan")));
    assert.equal(settingsDrifted(save(text(withMode("plan"))), RENDERED), false);
  });
}

test("no file, or an empty one, gives the rendered text; no mode gives the template's", () => {
  for (const none of [undefined, null, "", "\ufeff \r\n", Buffer.alloc(0)]) {
    assert.equal(mergeSettingsJson(none, RENDERED), RENDERED);
    assert.equal(settingsDrifted(none, RENDERED), true);
  }
  assert.equal(mergeSettingsJson('{"permissions":{}}', RENDERED), text(template));
});

test("broken text is EBADJSON, with the argument and the place", () => {
  const refuses = (existing, rendered, message, line, column) =>
    assert.throws(() => mergeSettingsJson(existing, rendered), { code: "EBADJSON", message, line, column });
  refuses('{\n  "a": 1,\n}', RENDERED, /existing is not valid JSON/, 3, 1);
  refuses("\n []", RENDERED, /existing is not a JSON object/, 2, 2);
  refuses("{}", "{a}", /rendered is not valid JSON/, 1, 2);
  refuses("[".repeat(1e6), RENDERED, /deeper than 128/, 1, 129);
  assert.equal(settingsDrifted("{", RENDERED), true);
});

test("keys keep their order and values their spelling", () => {
  const merged = mergeSettingsJson('{"1":1.0}', '{"b":12345678901234567890,"2":"\\u00e9","1":0}', {
    userOwned: ["1"],
  });
  assert.equal(merged, '{\n  "b": 12345678901234567890,\n  "2": "\\u00e9",\n  "1": 1.0\n}\n');
});

test("userOwned replaces the default, at any depth", () => {
  const existing = text({ ...withMode("plan"), model: null, a: { b: { c: 1, d: 2 } } });
  const merged = mergeSettingsJson(existing, RENDERED, { userOwned: ["model", "a.b.c", "absent.key"] });
  assert.equal(merged, text({ ...template, model: null, a: { b: { c: 1 } } }));
});

test("drift is a difference in env or in one of the template's keys", () => {
  const drifted = (change, options) => settingsDrifted(text({ ...template, ...change }), RENDERED, options);
  assert.equal(drifted({ model: "x", env: { B: "2", A: "1" }, permissions: { allow: ["Read"] } }), false);
  assert.equal(drifted({ env: { A: "9", B: "2", C: "3" } }, { ignoreEnv: ["A", "C"] }), false);
  assert.equal(drifted({ permissions: undefined }, { userOwned: ["permissions"] }), false);
  assert.equal(drifted(withMode("plan"), { userOwned: [] }), true);
  for (const env of [undefined, { A: "1" }, { A: "1", B: 2 }, { A: "1", B: "2", C: "3" }]) {
    assert.equal(drifted({ env }), true);
  }
  for (const permissions of [undefined, { allow: [] }, { allow: ["Read"], deny: [] }]) {
    assert.equal(drifted({ permissions }), true);
  }
  assert.equal(settingsDrifted('{"a":[1.0,"\\u00e9"]}', '{"a":[1,"é"]}'), false);
});

test("what a merge wrote has not drifted, and merges to itself", () => {
  const key = fc.constantFrom("a", "b", "env", "__proto__");
  const object = fc.object({ key, maxDepth: 2, values: [fc.nat(2)] }).map(text);
  const userOwned = fc.array(fc.array(key, { minLength: 1, maxLength: 3 }).map((keys) => keys.join(".")));
  const settles = (existing, rendered, options) => {
    const merged = mergeSettingsJson(existing, rendered, options);
    assert.equal(settingsDrifted(merged, rendered, options), false);
    assert.equal(mergeSettingsJson(merged, rendered, options), merged);
  };
  fc.assert(fc.property(object, object, fc.record({ userOwned }), settles), { seed: 1, numRuns: 500 });
});

test("a wrong argument is named", () => {
  assert.throws(() => mergeSettingsJson({}, "{}"), /^TypeError.*existing/);
  assert.throws(() => mergeSettingsJson("{}"), /^TypeError.*rendered/);
  assert.throws(() => mergeSettingsJson("{}", "{}", { userOwned: "model" }), /^TypeError.*userOwned/);
  assert.throws(() => settingsDrifted("{}", "{}", { ignoreEnv: [1] }), /^TypeError.*ignoreEnv/);
});
