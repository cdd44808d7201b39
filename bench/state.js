// The root entry against another state module: warm calls, a hook's four paths, and ten times the usual size.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { comparison, figure, heading, interleaved, median, row, timeEach } from "./measure.js";
import { REVIEW, reviewInput } from "./review.js";
import { BACKENDS, freshDir, onEachBackend, scratch, together, write } from "./setup.js";

const ours = await onEachBackend("state", (api) => api.backendInfo());
const [paths] = ours;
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
  for (const key of [...repeat(49, (n) => cacheKey(Number(n))), paths.computeCacheKey(reviewInput(""))])
    write(paths.cachePathFor(dir, key), JSON.stringify(REVIEW));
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
 * Lays out a plugin, and gives the URL of the `state.mjs` that `install` writes.
 * @param {string} name
 * @param {(path: string) => unknown} install
 */
function plugin(name, install) {
  write(join(scratch, name, "package.json"), '{"version":"1.0.0"}');
  const path = join(scratch, name, "scripts", "lib", "state.mjs");
  fs.mkdirSync(dirname(path), { recursive: true });
  install(path);
  return pathToFileURL(path).href;
}

const [HOOK, BURST, COMMAND] = ["hook.js", "burst.js", "../dist/cli.mjs"].map((name) =>
  fileURLToPath(new URL(name, import.meta.url)),
);

/** @param {string | undefined} otherPath The state module to compare with. */
export async function benchState(otherPath) {
  const adopted = plugin("ours", (path) => execFileSync(process.execPath, [COMMAND, "adopt", path]));
  const sides = BACKENDS.map((backend, index) => ({ url: adopted, backend, api: ours[index] }));
  if (otherPath) {
    const url = plugin("other", (path) => fs.copyFileSync(otherPath, path));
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

  for (const path of ["usual edit", "skip", "cache hit", "review"]) {
    const peaks = sides.map(() => /** @type {number[]} */ ([]));
    const hooks = sides.map(({ url, backend }, side) => {
      const [dir, env] = [project(), { ...process.env, CODEX_PAIR_BACKEND: backend }];
      return (/** @type {number} */ round) => {
        const args = [HOOK, url, dir, path, `${round}`];
        const { ms, peakMb } = JSON.parse(execFileSync(process.execPath, args, { env, encoding: "utf8" }));
        peaks[side].push(peakMb);
        return ms;
      };
    });
    show(`hook, ${path}`, await interleaved(31, hooks));
    const [native, wasm, other = ""] = peaks.map((samples) => figure(median(samples)));
    if (path === "review") row("a review's peak memory, MB", other, native, wasm);
  }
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

/** @type {<T>(count: number, step: (n: string) => T) => T[]} */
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
  show("50 appends each, 2 writers", await interleaved(5, crowds));
  const timeouts = await interleaved(
    3,
    BACKENDS.map((backend) => () => burst(backend)),
  );
  row("timeouts in a burst of 100 updateJson hooks", ...timeouts.map(String));
}

/**
 * How many of 100 hooks that start together fail to count.
 * @param {string} backend
 */
async function burst(backend) {
  const [path, env] = [
    write(join(freshDir(), "count"), "0"),
    { ...process.env, CODEX_PAIR_BACKEND: backend },
  ];
  const hooks = repeat(100, () =>
    once(spawn(process.execPath, [BURST, path], { env, stdio: "ignore" }), "exit"),
  );
  const failed = (await Promise.all(hooks)).filter(([status]) => status !== 0).length;
  if (Number(fs.readFileSync(path, "utf8")) !== 100 - failed) throw new Error("a burst lost an update");
  return failed;
}
