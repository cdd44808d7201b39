import { toJson } from "../backend/envelope.js";
import { AUTOCOMPACT_KEY } from "../generated/constants.js";
import { checkString, unlessIndex } from "../support/arguments.js";
import { homeDir, nodePath } from "../support/builtins.js";
import { calls, checkAnyPath, checkObject } from "./core.js";

export { AUTOCOMPACT_KEY };
/** The percentage to suggest. */
export const AUTOCOMPACT_DEFAULT_PCT = 40;
/** What the agent is reported to use by itself. A higher value has no effect. */
export const AUTOCOMPACT_HARNESS_DEFAULT_PCT = 83;

/**
 * @typedef {object} Autocompact
 * @property {"configured" | "invalid" | "absent"} status
 * @property {unknown} raw The value as its source has it, or `null`.
 * @property {"process env" | "settings.local.json" | "settings.json" | "user settings.json" | null} source
 */

/** @param {Record<string, string | undefined> | undefined} env */
const checkEnv = (env) => checkObject("env", unlessIndex(env) ?? process.env);

/**
 * The percentage, if `raw` is a string of plain digits from 1 to 100.
 * @param {unknown} raw
 * @returns {number | null}
 */
export const validateAutocompactPct = (raw) =>
  typeof raw === "string" ? calls.validateAutocompactPct(raw) : null;

/**
 * The user's own `settings.json`: in `CLAUDE_CONFIG_DIR`, else in `~/.claude`.
 * @param {Record<string, string | undefined>} [env]
 * @returns {string}
 */
export function userSettingsPath(env) {
  const { CLAUDE_CONFIG_DIR: config, HOME: home } = checkEnv(env);
  return config
    ? nodePath.join(checkString("env.CLAUDE_CONFIG_DIR", config), "settings.json")
    : nodePath.join(checkString("env.HOME", home || homeDir()), ".claude", "settings.json");
}

/**
 * Finds the first source that sets `AUTOCOMPACT_KEY`, and judges its value. A damaged file is skipped.
 * @param {string | URL} projectDir
 * @param {Record<string, string | undefined>} [env]
 * @returns {Autocompact}
 */
export function detectAutocompact(projectDir, env) {
  const project = checkAnyPath("projectDir", projectDir);
  const variable = toJson(checkEnv(env)[AUTOCOMPACT_KEY]);
  return calls.detectAutocompact(variable, project, checkAnyPath("env", userSettingsPath(env)));
}
