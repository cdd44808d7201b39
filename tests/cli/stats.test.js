import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { times } from "../support/files.js";
import { ago, HOUR, log, project, review } from "./project.js";
import { run, runJson } from "./support.js";

test("it counts live reviews apart from cache hits, and passes over notes", () => {
  const dir = project();
  const [a, b] = [join(dir, "a.js"), join(dir, "b.js")];
  log(
    dir,
    ...times(20).map((n) =>
      review(n < 5 ? a : b, n < 2 ? { low: ["x"] } : {}, { durationMs: (n + 1) * 1000, fellBack: n === 0 }),
    ),
  );
  log(dir, ...times(5).map(() => review(a, {}, { verdict: "cached", durationMs: 1 })));
  log(
    dir,
    ...["skipped", "timeout", "timeout", "spawn_failed", "retried", "auto_resumed", undefined].map(
      (verdict) => ({ verdict, file: a, durationMs: 800_000 }),
    ),
  );
  assert.deepEqual(runJson(dir, ["stats"]), {
    reviews: 20,
    cached: 5,
    skipped: 1,
    errors: 3,
    fallbacks: 1,
    cacheHitRate: 0.2,
    medianMs: 10_500,
    p95Ms: 19_000,
    topFiles: [
      { file: b, reviews: 15 },
      { file: a, reviews: 5 },
    ],
  });
  const { stdout } = run(dir, ["stats"]);
  assert.match(
    stdout,
    /^20 reviews in the log\.\n\n +Reviews +2 with concerns, 18 without\n +Time +10\.5s median, 19\.0s/,
  );
  assert.match(stdout, /5 \(20\.0%\)[\s\S]*1 spawn_failed, 2 timeout[\s\S]*15 {2}b\.js\n +5 {2}a\.js\n$/);
});

test("a number that was logged as text counts, and a duration that cannot be read is told", () => {
  const dir = project();
  const counts = { high: "2", med: "n/a", low: "1" };
  log(dir, ...[1000, "3000", " 8000.0 "].map((durationMs) => review("a.js", {}, { durationMs, counts })));
  assert.equal(run(dir, ["stats"]).stderr, "");
  assert.match(run(dir, ["log", "-n", "1"]).stdout, /2\/\?\/1 +8\.0s\n$/);

  log(dir, ...["12s", "1,200", "", -1, undefined].map((durationMs) => review("a.js", {}, { durationMs })));
  const { stdout, stderr } = run(dir, ["stats", "--json"]);
  const { reviews, medianMs, p95Ms } = JSON.parse(stdout);
  assert.deepEqual([reviews, medianMs, p95Ms], [8, 3000, 8000]);
  assert.match(stderr, /leave out 5 reviews whose durationMs/);
});

test("--since leaves out what is older or has no date, and nothing is null rather than 0", () => {
  const dir = project();
  log(
    dir,
    ...[ago(HOUR), ago(3 * HOUR), "soon", ago(HOUR)].map((timestamp) => review("a.js", {}, { timestamp })),
  );
  assert.deepEqual(
    [[], ["--since", "2h"]].map((args) => runJson(dir, ["stats", ...args]).reviews),
    [4, 2],
  );
  const { reviews, cacheHitRate, medianMs, p95Ms, topFiles } = runJson(dir, ["stats", "--since", "1m"]);
  assert.deepEqual([reviews, cacheHitRate, medianMs, p95Ms, topFiles], [0, null, null, null, []]);
  assert.equal(run(project(), ["stats"]).stdout, "0 reviews in the log.\n");
});

test("each local day gets a bar that fits the terminal, also when the clocks change", () => {
  const dir = project();
  // In New York, March 8 runs from 05:00 to 04:00 in UTC.
  const moments = ["08T04:59", "08T05:00", "09T03:59", "09T04:00"];
  log(dir, ...moments.map((moment) => review("a.js", {}, { timestamp: `2026-03-${moment}:00.000Z` })));
  const { stdout } = run(dir, ["stats"], { env: { TZ: "America/New_York", COLUMNS: "80" } });
  const bars = [...stdout.matchAll(/^ {2}2026-03-(\d\d) +(\d) .* (█+)$/gm)];
  assert.deepEqual(
    bars.map(([, day, reviews, bar]) => [day, reviews, bar.length]),
    [
      ["07", "1", 16],
      ["08", "2", 32],
      ["09", "1", 16],
    ],
  );
  assert.equal(bars[1][0].length, 80);
});
