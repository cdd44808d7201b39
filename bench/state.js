// The root entry against another state module: warm calls, a cold hook, and ten times the usual size.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { comparison, figure, heading, interleaved, median, row, timeEach } from "./measure.js";
import { BACKENDS, freshDir, onEachBackend, scratch, together, write } from "./setup.js";

const ours = await onEachBackend("state", (api) => api.backendInfo());
const [paths] = ours;
const REVIEW = { high: ["A high concern. ".repeat(25)], med: ["A middling one. ".repeat(25)], low: [] };
const SHORT = {
  timestamp: new Date().toISOString(),
  file: "src/main.ts",
  verdict: "concerns",
  concerns: REVIEW,
};
const LONG = { ...SHORT, reason: "Why. ".repeat(600) };
const QUOTA = { kind: "quota", reason: "limit" };

/** @param {number} n */
const cacheKey = (n) => paths.hashConcernBody(n).repeat(4);

/** A project in steady use: its cache is full. */
function project(logLines = 500, entry = SHORT) {
  const dir = freshDir();
  for (let n = 0; n < 50; n++) write(paths.cachePathFor(dir, cacheKey(n)), JSON.stringify(REVIEW));
  write(paths.logPath(dir), `${JSON.stringify(entry)}\n`.repeat(logLines));
  return dir;
}

let unusedKey = 50;
const source = "export const answer = 42;\n".repeat(800);

/** @type {[label: string, calls: number, call: (api: any, dir: string) => unknown, prepare?: () => string][]} */
const WARM = [
  ["readPauseInfo", 500, (api, dir) => api.readPauseInfo(dir)],
  [
    "computeCacheKey",
    50,
    (api) =>
      api.computeCacheKey({ model: "a", prompt: source, fileContent: source, surfaceThreshold: "low" }),
  ],
  ["getCachedConcerns", 50, (api, dir) => api.getCachedConcerns(dir, cacheKey(0))],
  ["setCachedConcerns", 3, (api, dir) => api.setCachedConcerns(dir, cacheKey(unusedKey++), REVIEW)],
  ["appendLog", 20, (api, dir) => api.appendLog(dir, SHORT)],
  ["appendLog, log at its cap", 2, (api, dir) => api.appendLog(dir, LONG), () => project(1000, LONG)],
  ["updateRepetitions", 10, (api, dir) => api.updateRepetitions(dir, "src/main.ts", ["a", "b"])],
  ["recordReviewFailure", 10, (api, dir) => api.recordReviewFailure(dir, "timeout")],
  [
    "inflight lock and release",
    20,
    (api, dir) => api.releaseInflightLock(api.tryAcquireInflightLock(dir, "a", 1e6).lockPath),
  ],
  ["addAck (ours flushes)", 5, (api, dir) => api.addAck(dir, `${unusedKey++}`, { reason: "known" })],
  [
    "pause and resume (ours flushes)",
    5,
    (api, dir) => api.writeAutoPause(dir, QUOTA) && api.clearAutoPause(dir),
  ],
];

/**
 * Lays out a plugin whose `state.mjs` has this content, and gives that file's URL.
 * @param {string} name
 * @param {string} content
 */
function plugin(name, content) {
  write(join(scratch, name, "package.json"), '{"version":"1.0.0"}');
  return pathToFileURL(write(join(scratch, name, "scripts", "lib", "state.mjs"), content)).href;
}

const HOOK = fileURLToPath(new URL("hook.js", import.meta.url));

/** @param {string | undefined} otherPath The state module to compare with. */
export async function benchState(otherPath) {
  const reexport = plugin("ours", 'export * from "codex-pair-state";');
  const sides = BACKENDS.map((backend, index) => ({ url: reexport, backend, api: ours[index] }));
  if (otherPath) {
    const url = plugin("other", fs.readFileSync(otherPath, "utf8"));
    sides.push({ url, backend: "", api: await import(url) });
  }
  /** @type {(label: string, times: number[]) => void} */
  const show = (label, times) => comparison(label, times[2], times.slice(0, 2));

  heading("ms", "other module", ...BACKENDS);
  for (const [label, calls, call, prepare = project] of WARM) {
    const contestants = sides.map(({ api }) => {
      const dir = prepare();
      return () => timeEach(calls, () => call(api, dir));
    });
    show(label, await interleaved(21, contestants));
  }

  write(join(scratch, "node_modules", "empty", "package.json"), '{"exports":"./index.mjs"}');
  write(join(scratch, "node_modules", "empty", "index.mjs"), "");
  const hooks = [...sides, { url: plugin("floor", 'export * from "empty";'), backend: "" }].map((side) => ({
    ...side,
    dir: project(),
    whole: /** @type {number[]} */ ([]),
    peak: /** @type {number[]} */ ([]),
  }));
  const cold = await interleaved(
    41,
    hooks.map(({ url, backend, dir, whole, peak }) => (round) => {
      const [env, began] = [{ ...process.env, CODEX_PAIR_BACKEND: backend }, performance.now()];
      const report = JSON.parse(
        execFileSync(process.execPath, [HOOK, url, dir, `${round}`], { env, encoding: "utf8" }),
      );
      whole.push(performance.now() - began);
      peak.push(report.peakMb);
      return report.ms;
    }),
  );
  const [whole, peak] = [hooks.map((hook) => median(hook.whole)), hooks.map((hook) => median(hook.peak))];
  const [coldFloor, wholeFloor] = [cold.pop() ?? 0, whole.pop() ?? 0];
  peak.pop();
  show(`cold hook (an empty module: ${figure(coldFloor)})`, cold);
  show(`whole process (an empty module: ${figure(wholeFloor)})`, whole);
  row("peak memory, MB", ...[peak[2], peak[0], peak[1]].map((mb) => (mb ? figure(mb) : "")));
}

/** @type {[label: string, arrange: (dir: string, scale: number) => unknown, call: (api: any, dir: string) => unknown][]} */
const SCALED = [
  [
    "appendLog, log of 200 lines",
    (dir, scale) => fillLog(dir, 200 * scale),
    (api, dir) => api.appendLog(dir, {}),
  ],
  [
    "readLog, newest 10 of 1,000",
    (dir, scale) => fillLog(dir, 1000 * scale),
    (api, dir) => api.readLog(dir, { limit: 10 }),
  ],
  ["readLog, all of 1,000", (dir, scale) => fillLog(dir, 1000 * scale), (api, dir) => api.readLog(dir)],
  [
    "readAcks, 50",
    (dir, scale) => repeat(50 * scale, (n) => paths.addAck(dir, n, { reason: "known" })),
    (api, dir) => api.readAcks(dir),
  ],
  [
    "sweepStaleRepetitions, 100 shards",
    (dir, scale) => repeat(100 * scale, (n) => write(paths.repetitionsShardPath(dir, n), "{}")),
    (api, dir) => api.sweepStaleRepetitions(dir),
  ],
];

/** @type {(dir: string, lines: number) => unknown} */
const fillLog = (dir, lines) => write(paths.logPath(dir), `${JSON.stringify(SHORT)}\n`.repeat(lines));

/** @type {(count: number, step: (n: string) => unknown) => unknown} */
const repeat = (count, step) => Array.from({ length: count }, (_, n) => step(`${n}`));

export async function benchScale() {
  heading("time at ten times the size", ...BACKENDS);
  /** @type {(label: string, times: number[]) => void} */
  const show = (label, [a, b, c, d]) => row(label, `${(b / a).toFixed(1)}x`, `${(d / c).toFixed(1)}x`);
  for (const [label, arrange, call] of SCALED) {
    const contestants = ours.flatMap((api) =>
      [1, 10].map((scale) => {
        const dir = freshDir();
        arrange(dir, scale);
        return () => timeEach(3, () => call(api, dir));
      }),
    );
    show(label, await interleaved(9, contestants));
  }
  const crowds = BACKENDS.flatMap((backend) =>
    [2, 20].map((writers) => async () => (await together(writers, "log", freshDir(), backend)).ms),
  );
  show("50 appends each, 2 writers", await interleaved(3, crowds));
}
