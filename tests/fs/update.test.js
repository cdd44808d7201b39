// `updateJson` changes what was asked, or says why not.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as api from "codex-pair-state/fs";
import { acquireLockSync } from "codex-pair-state/lock";
import { filesIn, posixOnly, read, SAVED_FORMS, tempDir, write } from "../support/files.js";

const fileWith = (content) => write(join(tempDir(), "settings.json"), content);

const SETTINGS = `{
\t"model" : "a",\r
  "hooks": { "Stop": ["first"],

    "Stop": ["second"] },
  "caf\\u00e9": 1.50,   "id": 12345678901234567890
}

`;

for (const name of ["updateJson", "updateJsonSync"]) {
  const updateJson = async (...args) => api[name](...args);

  describe(name, () => {
    for (const [form, saved] of Object.entries(SAVED_FORMS)) {
      test(`changes no byte outside the edit of a file saved ${form}`, async () => {
        const path = fileWith(saved(SETTINGS));
        await updateJson(path, (settings) => ({ ...settings, model: "b" }));
        assert.deepEqual(fs.readFileSync(path), Buffer.from(saved(SETTINGS.replace('"a"', '"b"'))));
        await updateJson(path, (settings) => ({ ...settings, model: "a", added: [1] }));
        await updateJson(path, (settings) => void delete settings.added);
        assert.deepEqual(fs.readFileSync(path), Buffer.from(saved(SETTINGS)));
      });
    }

    test("does not write a value that is unchanged, however JavaScript reorders it", async () => {
      const path = fileWith('{"b":1,"7":1.0,"b":2}');
      const { ino } = fs.statSync(path);
      await updateJson(path, (value) => value);
      assert.equal(fs.statSync(path).ino, ino);
      await updateJson(`${path}.new`, (value) => value, { initial: {}, onCorrupt: "reset" });
      assert.deepEqual(filesIn(join(path, "..")), ["settings.json"]);
    });

    test("refuses a result past the limit, which indentation alone may cause", async () => {
      const text = `{\n${" ".repeat(100_000)}"a": 1\n}`;
      const path = fileWith(text);
      const update = () => ({ a: Array(100_000).fill(0) });
      await assert.rejects(updateJson(path, update), { code: "EFBIG" });
      assert.equal(read(path), text);
    });

    test("with failOpen gives undefined where the disk or the lock fails, but not for the caller's error", async () => {
      const path = fileWith("{");
      const options = { failOpen: true, timeoutMs: 0 };
      assert.equal(await updateJson(path, () => 1, options), undefined);
      const lock = acquireLockSync(write(path, "0"));
      assert.equal(await updateJson(path, () => 1, options), undefined);
      lock.release();
      await assert.rejects(
        updateJson(path, () => fs.readFileSync(`${path}.missing`), options),
        { code: "ENOENT" },
      );
      assert.deepEqual([read(path), await updateJson(path, () => 1, options)], ["0", 1]);
    });
  });
}

test("with followSymlinks off, no write goes through a link", posixOnly, async () => {
  const [outside, repo] = [fileWith("not JSON"), tempDir()];
  const [path, options] = [join(repo, "state.json"), { followSymlinks: false }];
  for (const target of [outside, `${outside}.missing`]) {
    fs.rmSync(path, { force: true });
    fs.symlinkSync(target, path);
    for (const call of [
      () => api.writeFileAtomic(path, "new", options),
      () => api.writeFileAtomicSync(path, "new", options),
      () => api.updateJson(path, () => ({}), { ...options, onCorrupt: "reset" }),
      () => api.updateJsonSync(path, () => ({}), { ...options, onCorrupt: "reset" }),
    ]) {
      await assert.rejects(async () => call(), { code: "ELOOP" });
    }
  }
  assert.deepEqual(
    [read(outside), filesIn(join(outside, "..")), filesIn(repo)],
    ["not JSON", ["settings.json"], ["state.json"]],
  );
});
