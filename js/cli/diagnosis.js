// What a diagnosis needs that only JavaScript can know.

import { fs } from "../internal/builtins.js";
import { toJson } from "../internal/envelope.js";
import { messageOf } from "../internal/report.js";
import { failuresPauseTtl, maxLogBytes, quotaPauseTtl } from "../internal/variables.js";
import { backendInfo } from "../state.js";
import { calls } from "./core.js";
import { isVendored } from "./project.js";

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
 * @param {string} project
 * @param {string} [backendError] What `loadAnyBackend` returned.
 */
export function surroundings(project, backendError) {
  const variables = [maxLogBytes, quotaPauseTtl, failuresPauseTtl];
  const refusals = calls.writtenPaths(project).map((path) => [path, refusalToWrite(path)]);
  return {
    badVariables: toJson(variables.filter(({ raw, valid }) => raw !== undefined && !valid)),
    disabled: process.env.CODEX_PAIR_DISABLED,
    backendError,
    nativeError: isVendored() ? null : backendInfo().nativeError,
    refusals: toJson(Object.fromEntries(refusals)),
    ttls: ttls(),
  };
}

/** How long automatic pauses last. */
export const ttls = () => ({ quota: quotaPauseTtl.value, failures: failuresPauseTtl.value });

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
