// Runs the reviewer: the command line in EXAMPLE_REVIEWER, or else the local one.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** @typedef {{ high: string[], med: string[], low: string[] }} Concerns */
/** @typedef {{ verdict: "error" | "timeout", reason: string, outOfQuota: boolean }} Failure */

export const SEVERITIES = /** @type {const} */ (["high", "med", "low"]);

/** Under the minute that the agent gives a hook, so that a slow reviewer is counted as a failure. */
const TIMEOUT_MS = 50_000;
/** EX_TEMPFAIL, by which a reviewer says that its quota has run out. */
const OUT_OF_QUOTA = 75;
const LOCAL_REVIEWER = fileURLToPath(new URL("./local-reviewer.mjs", import.meta.url));

// From the environment and never from the project's files, which may be a stranger's.
const command = process.env.EXAMPLE_REVIEWER;

export const reviewerName = command || "local";
export const disclaimer = command ? "" : " (the local reviewer matches patterns; it is not a model)";

/**
 * @param {{ file: string, content: string, context: string }} request It goes to stdin, so no shell sees it.
 * @returns {{ concerns: Concerns, failure?: undefined } | { failure: Failure }}
 */
export function review(request) {
  const options = /** @type {const} */ ({
    input: JSON.stringify(request),
    encoding: "utf8",
    timeout: TIMEOUT_MS,
  });
  const { status, signal, stdout, stderr, error } = command
    ? spawnSync(command, { ...options, shell: true })
    : spawnSync(process.execPath, [LOCAL_REVIEWER], options);
  if (status === 0) return { concerns: parseConcerns(stdout) };
  if (error && "code" in error && error.code === "ETIMEDOUT") {
    return { failure: { verdict: "timeout", reason: `no answer in ${TIMEOUT_MS} ms`, outOfQuota: false } };
  }
  const ending = signal ?? (status === null ? error?.message : `exit status ${status}`);
  const reason = stderr?.trim() || `the reviewer ended with ${ending}`;
  return { failure: { verdict: "error", reason, outOfQuota: status === OUT_OF_QUOTA } };
}

/** @param {string} output */
function parseConcerns(output) {
  /** @type {Concerns} */
  const concerns = { high: [], med: [], low: [] };
  for (const [, severity, body] of output.matchAll(/^(HIGH|MED|LOW): (.+)/gm)) {
    concerns[/** @type {keyof Concerns} */ (severity.toLowerCase())].push(body.trim());
  }
  return concerns;
}
