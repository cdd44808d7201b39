import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { mergeSettingsJson, settingsDrifted } from "codex-pair-state/hooks";
import fc from "fast-check";
import { ROOT, read, runnable, SAVED_FORMS, tempDir, write } from "../support/files.js";

const text = (value) => `${JSON.stringify(value, null, 2)}\n`;
const template = {
  env: { A: "1", B: "2" },
  permissions: { defaultMode: "bypassPermissions", allow: ["Read"] },
};
const withMode = (defaultMode) => ({ ...template, permissions: { ...template.permissions, defaultMode } });
const RENDERED = JSON.stringify(template);

const merged = (existing, rendered, { previous, ...options } = {}) =>
  JSON.parse(
    mergeSettingsJson(text(existing), text(rendered), { previous: previous && text(previous), ...options }),
  );

for (const [form, save] of Object.entries(SAVED_FORMS)) {
  test(`all that is the user's survives: ${form}`, () => {
    const theirs = {
      model: "x",
      env: { A: "0", C: "3" },
      permissions: { allow: ["Edit"], deny: ["Bash"], defaultMode: "plan" },
    };
    assert.deepEqual(JSON.parse(mergeSettingsJson(save(text(theirs)), save(RENDERED))), {
      model: "x",
      env: { A: "1", B: "2", C: "3" },
      permissions: { allow: ["Edit", "Read"], deny: ["Bash"], defaultMode: "plan" },
    });
    assert.equal(settingsDrifted(save(text(withMode("plan"))), RENDERED), false);
  });
}

test("the user's comments and layout stay, and a template may have comments", () => {
  const existing = '// mine\n{\n\t"allow": [\n\t\t"Edit", // safe\n\t],\n}';
  const rendered = '{ /* ours */ "allow": ["Read",], }';
  const result = mergeSettingsJson(existing, rendered);
  assert.equal(result, existing.replace("safe\n", 'safe\n\t\t"Read",\n'));
  assert.deepEqual(
    [existing, result].map((it) => settingsDrifted(it, rendered)),
    [true, false],
  );
  assert.equal(mergeSettingsJson("// mine\n", '{"a":1}'), '// mine\n{\n  "a": 1\n}\n');
});

test("what only the previous template had goes, unless the user has changed it or added to it", () => {
  const previous = {
    ...withMode("plan"),
    a: 1,
    b: 1,
    env: { V: "1" },
    hooks: { Stop: [{ run: "v1" }] },
    deny: ["x"],
    own: ["y"],
  };
  const existing = { ...previous, b: 2, env: { V: "1", MINE: "1" }, deny: ["mine", "x"], own: [] };
  const theirs = { b: 2, env: { MINE: "1" }, deny: ["mine"], own: [], permissions: { defaultMode: "plan" } };
  assert.deepEqual(merged(existing, {}, { previous }), theirs);
  const rendered = { hooks: { Stop: [{ run: "v2" }] }, deny: ["x"] };
  assert.deepEqual(merged(existing, rendered, { previous }), { ...theirs, ...rendered, deny: ["mine", "x"] });
  assert.deepEqual(merged(existing, rendered).hooks, { Stop: [{ run: "v1" }, { run: "v2" }] });
  const drifted = (options) => settingsDrifted(text(existing), "{}", options);
  assert.deepEqual([drifted({}), drifted({ previous: text(previous) })], [false, true]);
});

test("an array that the user has not touched gets the template's order", () => {
  const [previous, rendered] = ["1", "2"].map((version) => ({ args: ["-y", `tool@${version}`, "--stdio"] }));
  assert.deepEqual(merged(previous, rendered, { previous }), rendered);
});

test("no file, or an empty one, gives the rendered text; no mode gives the template's", () => {
  for (const none of [undefined, null, "", "\ufeff \r\n", Buffer.alloc(0)]) {
    assert.equal(mergeSettingsJson(none, RENDERED), RENDERED);
    assert.equal(settingsDrifted(none, RENDERED), true);
  }
  assert.deepEqual(merged({ permissions: {} }, template), template);
});

test("broken text is EBADJSON, with the argument and the place", () => {
  const refuses = (existing, rendered, message, line, column) =>
    assert.throws(() => mergeSettingsJson(existing, rendered), { code: "EBADJSON", message, line, column });
  refuses('{\n  "a":\n}', RENDERED, /existing is not valid JSON/, 3, 1);
  refuses(Buffer.from('{"a":"é"}', "latin1"), RENDERED, /existing is neither UTF-8 nor UTF-16/, 1, 7);
  refuses("\n []", RENDERED, /existing is not a JSON object/, 2, 2);
  refuses("{}", "{a}", /rendered is not valid JSON/, 1, 2);
  refuses("{}", " ", /rendered is empty/, 1, 1);
  assert.throws(() => mergeSettingsJson("{}", "{}", { previous: "{" }), /previous is not valid JSON/);
  refuses("[".repeat(1e6), RENDERED, /deeper than 128/, 1, 129);
  assert.equal(settingsDrifted("{", RENDERED), true);
});

test("keys keep their order and values their spelling", () => {
  const result = mergeSettingsJson('{"1":1.0}', '{"b":12345678901234567890,"2":"\\u00e9","1":1}');
  assert.equal(result, '{"1":1.0,"b":12345678901234567890,"2":"\\u00e9"}');
});

test("userOwned replaces the default, at any depth", () => {
  const existing = { ...withMode("plan"), model: null, a: { b: { c: 1 } } };
  const options = { userOwned: ["model", "a.b.c", "absent.key"] };
  assert.deepEqual(merged(existing, { ...template, model: "m", a: { b: [] } }, options), {
    ...existing,
    ...template,
  });
});

test("drift is a value that the merge would change, outside ignoreEnv", () => {
  const drifted = (change, options) => settingsDrifted(text({ ...template, ...change }), RENDERED, options);
  assert.equal(drifted({ model: "x", env: { B: "2", A: "1", C: "3" } }), false);
  assert.equal(drifted({ permissions: { allow: ["Edit", "Read"], deny: [], defaultMode: "plan" } }), false);
  assert.equal(drifted({ env: { A: "9", B: "2" } }, { ignoreEnv: ["A"] }), false);
  assert.equal(drifted({ env: undefined }, { ignoreEnv: ["A", "B"] }), false);
  assert.equal(drifted({ env: undefined }, { ignoreEnv: ["A"] }), true);
  assert.equal(drifted(withMode("plan"), { userOwned: [] }), true);
  for (const env of [undefined, { A: "1" }, { A: "1", B: 2 }]) assert.equal(drifted({ env }), true);
  for (const permissions of [undefined, { allow: [], defaultMode: "plan" }, { allow: ["Read"] }]) {
    assert.equal(drifted({ permissions }), true);
  }
  assert.equal(settingsDrifted('{"a":[1.0,"\\u00e9"]}', '{"a":[1,"é"]}'), false);
});

const key = fc.constantFrom("a", "b", "env", "__proto__");
const object = fc.object({ key, maxDepth: 2, values: [fc.nat(2)] }).map(text);

test("a file has drifted exactly if a merge changes it, and a merged one merges to itself", () => {
  const userOwned = fc.array(fc.array(key, { minLength: 1, maxLength: 3 }).map((keys) => keys.join(".")));
  const settles = (existing, rendered, options) => {
    const result = mergeSettingsJson(existing, rendered, options);
    assert.equal(settingsDrifted(existing, rendered, options), result !== existing);
    assert.equal(mergeSettingsJson(result, rendered, options), result);
  };
  const options = fc.record({ userOwned, previous: fc.option(object) });
  fc.assert(fc.property(object, object, options, settles), { seed: 1, numRuns: 500 });
});

test("with the user's file as the previous template, the template overwrites it", () => {
  const overwrites = (existing, rendered) =>
    assert.deepEqual(
      JSON.parse(mergeSettingsJson(existing, rendered, { previous: existing })),
      JSON.parse(rendered),
    );
  fc.assert(fc.property(object, object, overwrites), { seed: 1, numRuns: 300 });
});

test("the manual's example keeps the user's rules, model and comments", () => {
  const [, code] = /^## Settings$.*?^```js$(.*?)^```$/ms.exec(read(join(ROOT, "docs", "hooks.md")));
  const cwd = tempDir();
  const theirs = '{"model": "m", /* mine */ "permissions": {"deny": ["Bash"], "defaultMode": "plan"}}';
  const path = write(join(cwd, ".claude", "settings.json"), theirs);
  execFileSync(process.execPath, [write(join(cwd, "install.mjs"), runnable(code))], { cwd });
  assert.equal(read(path), theirs.replace('"plan"', '"plan", "allow": ["Read"]'));
});

test("a wrong argument is named", () => {
  assert.throws(() => mergeSettingsJson({}, "{}"), /^TypeError.*existing/);
  assert.throws(() => mergeSettingsJson("{}"), /^TypeError.*rendered/);
  assert.throws(() => mergeSettingsJson("{}", "{}", { userOwned: "model" }), /^TypeError.*userOwned/);
  assert.throws(() => settingsDrifted("{}", "{}", { ignoreEnv: [1] }), /^TypeError.*ignoreEnv/);
});
