// Asks the core what is wrong, and tells it what only JavaScript can know.

import { fs } from "../internal/builtins.js";
import { messageOf, quietly } from "../internal/report.js";
import { failuresPauseTtl, maxLogBytes, quotaPauseTtl } from "../internal/variables.js";
import { backendInfo, readPauseInfo, resolveAutoResume } from "../state.js";
import { call } from "./core.js";
import { isVendored } from "./project.js";

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string | null} path
 * @property {string} cause
 * @property {string} cure
 * @property {string | null} command The subcommand that carries out the cure.
 * @property {boolean} fixable
 * @property {string} [keptAt]
 * @property {string} [error]
 */

/**
 * Loads a backend even where `CODEX_PAIR_BACKEND` allows none: that, too, must get its diagnosis.
 * @returns {string | undefined} Why the variable had to be ignored.
 */
export function loadAnyBackend() {
  try {
    backendInfo();
    return undefined;
  } catch (error) {
    delete process.env.CODEX_PAIR_BACKEND;
    backendInfo();
    return messageOf(error).replace("codex-pair-state: ", "");
  }
}

/**
 * Whether the next hook will end this pause by its age.
 * @param {import("../state/pause.js").PauseInfo | null} pause
 */
export const isOver = (pause) => quietly(() => resolveAutoResume(pause).resume) ?? false;

/**
 * @param {"glance" | "examine" | "mend"} depth A glance leaves out the log's lines.
 * @param {string} project
 * @param {string} [backendError] What `loadAnyBackend` returned.
 * @returns {{ findings: Finding[], fixed: Finding[] }}
 */
export function diagnose(depth, project, backendError) {
  const badVariables = [maxLogBytes, quotaPauseTtl, failuresPauseTtl].filter(
    ({ raw, valid }) => raw !== undefined && !valid,
  );
  /** @type {string[]} */
  const written = call("writtenPaths", project);
  return call(
    depth,
    project,
    JSON.stringify(badVariables),
    backendError,
    isVendored() ? null : backendInfo().nativeError,
    JSON.stringify(Object.fromEntries(written.map((path) => [path, refusalToWrite(path)]))),
    isOver(readPauseInfo(project)),
  );
}

/**
 * Asks the system, because a trial write would be a change.
 * @param {string} path
 */
function refusalToWrite(path) {
  const { W_OK, X_OK } = fs.constants;
  try {
    fs.accessSync(path, fs.statSync(path).isDirectory() ? W_OK | X_OK : W_OK);
    return undefined;
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code;
  }
}
