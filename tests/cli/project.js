// A project, as the plugin leaves it.

import fs from "node:fs";
import { basename, join } from "node:path";
import { inflightLockPath } from "codex-pair-state";
import { age, filesIn, tempDir, write } from "../support/files.js";

export const HOUR = 3_600_000;

/** A project that has opted in, with `files` below its `.codex-pair/`. */
export function project(files = {}) {
  const dir = tempDir();
  for (const [name, content] of Object.entries({ "context.md": "", ...files })) write(at(dir, name), content);
  return dir;
}

export const at = (dir, name) => join(dir, ".codex-pair", name);
export const ago = (ms) => new Date(Date.now() - ms).toISOString();
export const jsonLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
export const parseLines = (text) => text.split("\n").slice(0, -1).map(JSON.parse);

export const autoPause = (kind, ms, more) =>
  JSON.stringify({ v: 1, kind, reason: "usage limit reached", at: ago(ms), ...more });

/** A source file that was last edited an hour ago. */
export const source = (dir, name) => age(write(join(dir, name), "code\n"), HOUR);

/** Appends entries to the log. By default they are a minute old. */
export const log = (dir, ...entries) =>
  fs.appendFileSync(
    at(dir, "log.jsonl"),
    jsonLines(entries.map((entry) => ({ timestamp: ago(60_000), ...entry }))),
  );

/** The entry of a review that took half a minute. */
export const review = (file, { high = [], med = [], low = [] } = {}, more = {}) => ({
  file,
  verdict: high.length + med.length + low.length > 0 ? "concerns" : "none",
  counts: { high: high.length, med: med.length, low: low.length },
  durationMs: 30_000,
  concerns: { high, med, low },
  ...more,
});

/** Writes one of the plugin's own records about `file`. */
export const beside = (dir, folder, file, record) =>
  write(
    at(dir, `state/${folder}/${basename(inflightLockPath(dir, file))}.json`),
    JSON.stringify({ file, ...record }),
  );

/** Every file below `dir` with its time and content, to show that nothing has changed. */
export const snapshot = (dir) =>
  filesIn(dir).map((name) => {
    const stats = fs.lstatSync(join(dir, name));
    return [name, stats.mtimeMs, stats.isFile() && fs.readFileSync(join(dir, name), "latin1")];
  });
