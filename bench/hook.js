// What state adds to a fresh hook process: `node hook.js STATE_MODULE_URL PROJECT PATH ROUND`.

// A real hook loads these whatever its state module is, so they are not on the clock.
import "node:child_process";
import "node:crypto";
import { readFileSync } from "node:fs";
import "node:fs/promises";
import "node:os";
import "node:path";
import "node:url";
import { REVIEW, reviewInput } from "./review.js";

const [url, project, path, round] = process.argv.slice(2);
const FILE = "src/main.ts";
const entry = { file: FILE, verdict: "concerns", concerns: REVIEW };
const input = reviewInput(path === "review" ? round : "");

/** @type {Record<string, (state: any) => unknown>} */
const PATHS = {
  "usual edit": (state) => state.includePath(project),
  skip: (state) => state.appendLog(project, { file: FILE, verdict: "skipped" }),
  async "cache hit"(state) {
    const { high } = await state.getCachedConcerns(project, state.computeCacheKey(input));
    await state.appendLog(project, entry);
    state.getBlockingFromShard(project, FILE, high.map(state.hashConcernBody));
  },
  async review(state) {
    const key = state.computeCacheKey(input);
    await state.getCachedConcerns(project, key);
    const { lockPath } = state.tryAcquireInflightLock(project, FILE, state.INFLIGHT_TTL_MIN_MS);
    state.clearReviewFailures(project);
    await state.setCachedConcerns(project, key, REVIEW);
    await state.appendLog(project, entry);
    await state.updateRepetitions(project, FILE, [...REVIEW.high, ...REVIEW.med].map(state.hashConcernBody));
    state.releaseInflightLock(lockPath);
  },
};

const began = process.hrtime.bigint();
const state = await import(url);
if (state.readPauseInfo(project)) throw new Error("the project is paused");
await PATHS[path](state);
const ms = Number(process.hrtime.bigint() - began) / 1e6;
console.log(JSON.stringify({ ms, peakMb: peakKb() / 1024 }));
process.exit(0);

/** On Linux `maxRSS` starts at the parent's size. */
function peakKb() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]);
}
