// Settings files as large as people's `~/.claude.json` gets.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readJson, readJsonSync, updateJson } from "codex-pair-state/fs";
import { tempDir, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const MIB = 2 ** 20;

test("a file of 65 MB is updated in under 15 times its size of memory", async (t) => {
  // One character beyond Latin-1 doubles the size of JavaScript's strings, and real prompts have some.
  const prompt = (n) => ({ display: `prompt ${n} → ${"word ".repeat(20)}`, pastedContents: {} });
  const project = JSON.stringify(
    { allowedTools: [], lastCost: 0.25, history: times(20).map(prompt) },
    null,
    2,
  );
  const projects = times(18_500).map((n) => `"/home/me/project-${n}": ${project}`);
  const text = `// mine\n{\n"starts": 1,\n"projects": {\n${projects.join(",\n")}\n}\n}\n`;
  const path = write(join(tempDir(), "claude.json"), text);
  const { size } = fs.statSync(path);
  assert.ok(size > 65e6, `${size}`);

  const body = async ({ api, path }) => {
    await api.updateJson(path, ({ projects }) => void projects["/home/me/project-0"].lastCost++);
    return process.resourceUsage().maxRSS * 1024;
  };
  const used = await inProcess(t, body, { path }).result();
  t.diagnostic(`${Math.round(used / 1e6)} MB for a file of ${Math.round(size / 1e6)}`);
  assert.ok(used < 15 * size, `${used / size} times the file`);
  assert.ok(
    fs.readFileSync(path, "utf8") === text.replace("0.25", "1.25"),
    "more than the one value has changed",
  );
});

test("a file past 128 MiB is refused unread", async () => {
  // Its content is NULs, so reading it would give another error.
  const path = write(join(tempDir(), "huge.json"), "");
  fs.truncateSync(path, 128 * MIB + 1);
  const refusal = { code: "EFBIG", message: /128 MiB/, path };
  await assert.rejects(readJson(path, { fallback: {} }), refusal);
  assert.throws(() => readJsonSync(path, { fallback: {} }), refusal);
  await assert.rejects(updateJson(path, assert.fail, { onCorrupt: "reset" }), refusal);
});
