import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readJson, readJsonSync } from "codex-pair-state/fs";
import { fileWith, posixOnly, SAVED_FORMS, tempDir } from "../support/files.js";

for (const [name, read] of Object.entries({
  readJson,
  readJsonSync: async (...args) => readJsonSync(...args),
})) {
  test(`${name} reads a file however it was saved`, async () => {
    for (const form of Object.values(SAVED_FORMS)) {
      assert.deepEqual(await read(fileWith(form('{\n"a": "上"}\n'))), { a: "上" });
    }
    assert.equal(await read(fileWith("null"), { fallback: 1 }), null);
  });

  test(`${name} gives the fallback for a missing, empty or damaged file, and else names the cause`, async () => {
    const dir = tempDir();
    for (const [path, error] of [
      [join(dir, "no", "file"), { code: "ENOENT" }],
      [fileWith(" \n"), { code: "EBADJSON" }],
      [fileWith('{\n"a":,}'), { code: "EBADJSON", line: 2, column: 5 }],
    ]) {
      await assert.rejects(read(path), { ...error, path });
      for (const fallback of [{}, undefined]) assert.equal(await read(path, { fallback }), fallback);
    }
    await assert.rejects(read(dir, { fallback: 1 }), { code: "EISDIR" });
    assert.deepEqual(fs.readdirSync(dir), []);
  });

  test(`${name} refuses a link if told to, even one that leads nowhere`, posixOnly, async () => {
    for (const [target, value] of [
      [fileWith("1"), 1],
      ["nowhere", 0],
    ]) {
      const link = join(tempDir(), "link");
      fs.symlinkSync(target, link);
      assert.equal(await read(link, { fallback: 0 }), value);
      await assert.rejects(read(link, { fallback: 0, followSymlinks: false }), { code: "ELOOP" });
    }
  });
}
