// Stop: keeps the agent at work while a review runs, or while a HIGH concern is open.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { unacknowledged } from "../lib/acks.mjs";
import { runHook } from "../lib/protocol.mjs";
import * as state from "../lib/state.mjs";

await runHook(({ cwd = ".", stop_hook_active: blockedBefore }) => {
  const project = state.findMarkerDir(cwd);
  // Blocking twice in a row could keep the agent going for ever.
  if (!project || blockedBefore || state.isPaused(project)) return;
  const objections = [...runningReviews(project), ...openConcerns(project)];
  if (objections.length > 0) return { decision: "block", reason: objections.join("\n") };
});

/** @param {string} project */
function runningReviews(project) {
  state.sweepInflight(project);
  return state
    .listInflight(project)
    .filter(({ ageMs, ttlMs }) => ageMs <= (ttlMs ?? state.INFLIGHT_TTL_MIN_MS))
    .map(({ file }) => `The review of ${file ? relative(project, file) : "a file"} is still running.`);
}

/** @param {string} project */
function openConcerns(project) {
  /** @type {Map<string, string[]>} */
  const latest = new Map();
  for (const { file, concerns } of state.readLog(project).entries) {
    if (typeof file === "string" && Array.isArray(concerns?.high)) latest.set(file, concerns.high);
  }
  const acks = state.readAcks(project);
  // The agent can run this command, because the plugin's bin/ is on its PATH.
  return [...latest]
    .filter(([file]) => existsSync(file))
    .flatMap(([file, bodies]) =>
      unacknowledged(project, file, bodies, acks).map(
        ({ body, hash }) =>
          `[${hash}] ${relative(project, file)}: ${body}\n  Fix it, or run: codex-pair-state ack ${hash} REASON`,
      ),
    );
}
