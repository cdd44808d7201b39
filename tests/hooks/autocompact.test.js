import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import * as hooks from "codex-pair-state/hooks";
import { SAVED_FORMS, tempDir, write } from "../support/files.js";

const { AUTOCOMPACT_KEY: KEY, detectAutocompact, userSettingsPath, validateAutocompactPct } = hooks;
const setting = (raw) => JSON.stringify({ env: { [KEY]: raw } }, null, 2);

test("a percentage is plain digits from 1 to 100", () => {
  assert.equal(KEY, "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
  assert.deepEqual([hooks.AUTOCOMPACT_DEFAULT_PCT, hooks.AUTOCOMPACT_HARNESS_DEFAULT_PCT], [40, 83]);
  assert.deepEqual(["1", "40", "100"].map(validateAutocompactPct), [1, 40, 100]);
  for (const raw of ["", "0", "101", "040", "+4", "-4", " 4", "4\n", "4.0", "٤", 40, null]) {
    assert.equal(validateAutocompactPct(raw), null, String(raw));
  }
});

test("the user's settings are in CLAUDE_CONFIG_DIR, else below HOME", () => {
  assert.equal(userSettingsPath({ CLAUDE_CONFIG_DIR: "c", HOME: "h" }), join("c", "settings.json"));
  assert.equal(userSettingsPath({ CLAUDE_CONFIG_DIR: "", HOME: "h" }), join("h", ".claude", "settings.json"));
  assert.equal(userSettingsPath(), userSettingsPath(process.env));
  assert.throws(() => userSettingsPath("h"), /^TypeError.*env/);
});

test("the first source with the key decides, even with a bad value", () => {
  const [project, env] = [tempDir(), { HOME: tempDir() }];
  const finds = (status, raw, source) =>
    assert.deepEqual(detectAutocompact(project, env), { status, raw, source });
  finds("absent", null, null);
  write(userSettingsPath(env), setting("10"));
  finds("configured", "10", "user settings.json");
  write(join(project, ".claude", "settings.json"), setting(20));
  finds("invalid", 20, "settings.json");
  const local = join(project, ".claude", "settings.local.json");
  for (const skipped of ["{", "[]", '{"env":[]}', '{"env":{}}', "[".repeat(1e5)]) {
    write(local, skipped);
    finds("invalid", 20, "settings.json");
  }
  for (const save of Object.values(SAVED_FORMS)) {
    write(local, save(setting("30")));
    finds("configured", "30", "settings.local.json");
  }
  write(local, `// mine\n{"env": {"${KEY}": "35",},}`);
  finds("configured", "35", "settings.local.json");
  env[KEY] = "";
  finds("invalid", "", "process env");
});
