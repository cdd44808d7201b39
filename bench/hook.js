// One reviewed edit in a fresh process: `node hook.js STATE_MODULE_URL PROJECT ROUND`.

// A real hook loads these whatever its state module is, so they are not on the clock.
import "node:child_process";
import "node:crypto";
import { readFileSync } from "node:fs";
import "node:fs/promises";
import "node:os";
import "node:path";
import "node:url";

const [url, project, round] = process.argv.slice(2);
const review = { high: ["A high concern. ".repeat(25)], med: ["A middling one. ".repeat(25)], low: [] };
const input = {
  model: "a",
  prompt: "Review. ".repeat(3000),
  fileContent: round.padStart(20_000),
  surfaceThreshold: "low",
};

const began = process.hrtime.bigint();
const state = await import(url);
// The empty module, which shows the floor, has nothing to call.
if (state.readPauseInfo?.(project) === null) {
  const key = state.computeCacheKey(input);
  await state.getCachedConcerns(project, key);
  const { lockPath } = state.tryAcquireInflightLock(project, "src/main.ts", state.INFLIGHT_TTL_MIN_MS);
  state.clearReviewFailures(project);
  await state.setCachedConcerns(project, key, review);
  await state.appendLog(project, { file: "src/main.ts", verdict: "concerns", concerns: review });
  await state.updateRepetitions(
    project,
    "src/main.ts",
    [...review.high, ...review.med].map(state.hashConcernBody),
  );
  state.releaseInflightLock(lockPath);
}
const ms = Number(process.hrtime.bigint() - began) / 1e6;
console.log(JSON.stringify({ ms, peakMb: peakKb() / 1024 }));
process.exit(0);

/** On Linux `maxRSS` starts at the parent's size. */
function peakKb() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]);
}
