// Checks the options that say where a scope of a store is.

import { toJson } from "../backend/envelope.js";
import { checkString, wrongArgument } from "../support/arguments.js";
import { homeDir, nodePath } from "../support/builtins.js";
import { checkPath } from "../support/paths.js";
import { quietly } from "../support/report.js";

const [STATE_VARIABLE, ...STATE_FOLDER] =
  process.platform === "win32" ? ["LOCALAPPDATA", "AppData", "Local"] : ["XDG_STATE_HOME", ".local", "state"];

/** Ends the message of an error about the default folder, which the caller never named. */
export const HOW_TO_MOVE = `To keep the store elsewhere, pass the option dir or set ${STATE_VARIABLE}.`;

/**
 * A scope as the core takes it, but for its `dir`.
 * @param {unknown} name
 * @param {{ sessionId?: unknown, projectDir?: unknown, failOpen?: boolean | undefined }} options
 */
export function checkScope(name, options) {
  for (const option of /** @type {const} */ (["sessionId", "projectDir"])) {
    // An event that lacks the field must not share one scope with every other such event.
    if (option in options && !options[option])
      throw wrongArgument(option, "given a value, or left out for a wider scope", options[option]);
  }
  const { sessionId, projectDir, failOpen } = options;
  return {
    name: toJson(checkString("name", name)),
    sessionId: sessionId ? toJson(checkString("sessionId", sessionId)) : undefined,
    projectDir: projectDir ? checkPath("projectDir", projectDir, failOpen) : undefined,
    uid: process.geteuid?.(),
  };
}

/**
 * The folder where stores live, and with the default one the user's home folder, if there is one.
 * @param {unknown} dir
 * @param {boolean} [failOpen]
 * @returns {{ dir: string, homeDir: string | undefined }}
 */
export function locate(dir, failOpen) {
  if (dir !== undefined) return { dir: checkPath("dir", dir, failOpen), homeDir: undefined };
  const [chosen = "", home = ""] = [process.env[STATE_VARIABLE], quietly(homeDir)];
  const usableHome = nodePath.isAbsolute(home) ? checkPath("the home folder", home) : undefined;
  if (nodePath.isAbsolute(chosen)) return { dir: checkPath(STATE_VARIABLE, chosen), homeDir: usableHome };
  if (usableHome) return { dir: nodePath.join(usableHome, ...STATE_FOLDER), homeDir: usableHome };
  const message = `the home folder ${JSON.stringify(home)} is not an absolute path. ${HOW_TO_MOVE}`;
  throw Object.assign(new Error(`EINVAL: ${message}`), { code: "EINVAL" });
}
