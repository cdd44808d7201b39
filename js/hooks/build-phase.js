import { checkOptions, unlessIndex } from "../support/arguments.js";
import { calls, checkAnyPath, checkFinite } from "./core.js";

/** An older record counts as none, so that a crashed build does not hold its phase for ever. */
export const BUILD_PHASE_STALE_MS = 14_400_000;

/** @typedef {{ phase: string, written_at: string, test_files_staged: string[], [key: string]: unknown }} BuildPhase */

/**
 * `.claude/memory/build-phase.json` at the top of the git work tree, else in `projectDir`.
 * @param {string | URL} projectDir
 * @returns {string}
 */
export const buildPhasePath = (projectDir) => calls.buildPhasePath(checkAnyPath("projectDir", projectDir));

/**
 * The phase of the running build. Both are `null` if there is no record or a stale one.
 * @param {string | URL} projectDir
 * @param {{ now?: number }} [options] `now` is in epoch milliseconds.
 * @returns {{ state: BuildPhase | null, error: string | null }}
 */
export function readBuildPhase(projectDir, options) {
  const now = checkFinite("now", checkOptions(unlessIndex(options), "now").now ?? Date.now());
  return calls.readBuildPhase(buildPhasePath(projectDir), now - BUILD_PHASE_STALE_MS);
}
