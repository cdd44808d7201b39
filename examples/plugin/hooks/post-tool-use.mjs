// PostToolUse: reviews the file that the agent has just edited.

import { readFileSync, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { unacknowledged } from "../lib/acks.mjs";
import { isLastOfBurst } from "../lib/memory.mjs";
import { runHook } from "../lib/protocol.mjs";
import { disclaimer, review, reviewerName, SEVERITIES } from "../lib/reviewer.mjs";
import * as state from "../lib/state.mjs";

/** @import { Concerns, Failure } from "../lib/reviewer.mjs" */

/**
 * @typedef {object} Edit
 * @property {string} project
 * @property {string} file
 * @property {(fields: object) => Promise<void>} log
 * @property {(message: string) => void} tell
 */

const MAX_FILE_BYTES = 1 << 20;

await runHook(async ({ cwd = ".", tool_name: tool, tool_input: input }) => {
  if (typeof input?.file_path !== "string") return;
  const file = resolve(cwd, input.file_path);
  const project = state.findMarkerDir(dirname(file));
  if (!project) return;

  /** @type {string[]} */
  const messages = [];
  await handle({
    project,
    file,
    log: (fields) => state.appendLog(project, { timestamp: new Date().toISOString(), tool, file, ...fields }),
    tell: (message) => messages.push(message),
  });
  if (messages.length === 0) return;
  const text = messages.join("\n");
  return {
    systemMessage: text,
    hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: text },
  };
});

/** @param {Edit} edit */
async function handle(edit) {
  const { project, file } = edit;
  /** @param {string} reason */
  const skip = (reason) => edit.log({ verdict: "skipped", reason });

  const pause = await pauseInForce(edit);
  if (pause) return skip(pause.manual ? "paused by hand" : `auto-paused (${pause.kind})`);
  if (!(await isLastOfBurst(project, file))) return;
  let content = readSource(file);
  if (content === undefined) return skip("not a readable file of at most 1 MiB");

  while (content !== undefined && !state.isPaused(project)) {
    const lock = state.tryAcquireInflightLock(project, file, state.INFLIGHT_TTL_MIN_MS);
    if (lock.reason === "error") return skip("cannot lock the file: run codex-pair-state doctor");
    if (!lock.acquired) return skip("coalesced into the review that is running");
    await reviewContent(edit, content).finally(() => state.releaseInflightLock(lock.lockPath));
    // After the release, so that any edit is either seen here or finds the lock free.
    const latest = readSource(file);
    content = latest === content ? undefined : latest;
  }
}

/**
 * The project's pause, after ending one that has run its course.
 * @param {Edit} edit
 */
async function pauseInForce({ project, log, tell }) {
  const pause = state.readPauseInfo(project);
  const { resume, why } = state.resolveAutoResume(pause, { currentVersion: state.readPluginVersion() });
  if (!resume) return pause;
  if (state.clearAutoPause(project, pause)) {
    await log({ verdict: "auto_resumed", reason: why });
    tell(`Reviews have resumed (${why}).`);
  }
  return state.readPauseInfo(project);
}

/** @param {string} file */
function readSource(file) {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {Edit} edit
 * @param {string} content
 */
async function reviewContent(edit, content) {
  const { project, file } = edit;
  const started = Date.now();
  const context = readSource(state.contextPath(project)) ?? "";
  const key = state.computeCacheKey({
    model: reviewerName,
    prompt: JSON.stringify([file, context]),
    fileContent: content,
    surfaceThreshold: "low",
  });

  const cached = await state.getCachedConcerns(project, key);
  if (cached) {
    const timing = { durationMs: Date.now() - started, originalDurationMs: cached.durationMs };
    await edit.log({ verdict: "cached", ...findings(cached), ...timing });
    report(edit, "From the cache", cached, state.getBlockingFromShard(project, file, hashesOf(cached)));
    return;
  }

  const outcome = review({ file, content, context });
  const durationMs = Date.now() - started;
  if (outcome.failure) return recordFailure(edit, outcome.failure, durationMs);
  const { concerns } = outcome;
  const hashes = hashesOf(concerns);
  state.clearReviewFailures(project);
  await state.setCachedConcerns(project, key, { ...concerns, durationMs });
  const verdict = hashes.length > 0 ? "concerns" : "none";
  await edit.log({ verdict, fellBack: false, ...findings(concerns), durationMs });
  report(edit, "Reviewed", concerns, await state.updateRepetitions(project, file, hashes));
}

/** @param {Concerns} concerns */
function hashesOf(concerns) {
  return SEVERITIES.flatMap((severity) => concerns[severity]).map(state.hashConcernBody);
}

/** @param {Concerns} concerns */
function findings({ high, med, low }) {
  return { counts: { high: high.length, med: med.length, low: low.length }, concerns: { high, med, low } };
}

/**
 * @param {Edit} edit
 * @param {string} source
 * @param {Concerns} concerns
 * @param {{ hash: string, count: number }[]} repeated
 */
function report({ project, file, tell }, source, concerns, repeated) {
  const acks = state.readAcks(project);
  const open = SEVERITIES.flatMap((severity) =>
    unacknowledged(project, file, concerns[severity], acks).map((concern) => ({ severity, ...concern })),
  );
  tell(`${source}: ${relative(project, file)}, ${open.length} open${disclaimer}`);
  for (const { severity, body, hash } of open) {
    const count = repeated.find((repetition) => repetition.hash === state.hashConcernBody(body))?.count;
    const label = count ? `BLOCKING, raised ${count} times in a row:` : severity.toUpperCase();
    tell(`  [${hash}] ${label} ${body}`);
  }
}

/**
 * @param {Edit} edit
 * @param {Failure} failure
 * @param {number} durationMs
 */
async function recordFailure({ project, log, tell }, { verdict, reason, outOfQuota }, durationMs) {
  const kind = outOfQuota ? "quota" : "failures";
  const due = outOfQuota || state.recordReviewFailure(project, reason) >= state.AUTOPAUSE_FAILURE_THRESHOLD;
  const paused = due && state.writeAutoPause(project, { kind, reason });
  await log({ verdict, reason, durationMs, ...(paused && { autoPaused: kind }) });
  tell(`The review failed: ${state.clampReason(reason)}`);
  if (paused) tell(`Reviews are now paused (${kind}). See /example-reviewer:status.`);
}
