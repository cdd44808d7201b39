import { checkData, checkOptions, wrongArgument } from "../support/arguments.js";
import { calls } from "./core.js";

/**
 * @param {string} name
 * @param {unknown} list
 */
function checkStrings(name, list) {
  if (Array.isArray(list) && list.every((item) => typeof item === "string")) return list;
  throw wrongArgument(name, "an array of strings", list);
}

/**
 * @param {unknown} existing
 * @param {unknown} rendered
 * @param {{ userOwned?: readonly string[] }} options
 */
const sides = (existing, rendered, { userOwned = ["permissions.defaultMode"] }) =>
  /** @type {const} */ ([
    checkData("existing", existing ?? ""),
    checkData("rendered", rendered),
    checkStrings("userOwned", userOwned),
  ]);

/**
 * The text to install: the template `rendered`, with the values that the user owns taken from `existing`.
 * Text that is not a JSON object is `EBADJSON`, with `line` and `column`.
 * @param {string | Uint8Array | null | undefined} existing The user's file, if there is one. Bytes may be UTF-16.
 * @param {string | Uint8Array} rendered
 * @param {{ userOwned?: readonly string[] }} [options] Dotted paths, by default `["permissions.defaultMode"]`.
 * @returns {string}
 */
export const mergeSettingsJson = (existing, rendered, options) =>
  calls.mergeSettingsJson(...sides(existing, rendered, checkOptions(options, "userOwned")));

/**
 * Whether `existing` needs the template installed again. A missing or broken file does.
 * @param {string | Uint8Array | null | undefined} existing
 * @param {string | Uint8Array} rendered
 * @param {{ userOwned?: readonly string[], ignoreEnv?: readonly string[] }} [options] `ignoreEnv` lists keys of `env`.
 * @returns {boolean}
 */
export function settingsDrifted(existing, rendered, options) {
  const { ignoreEnv = [], ...rest } = checkOptions(options, "userOwned", "ignoreEnv");
  return calls.settingsDrifted(...sides(existing, rendered, rest), checkStrings("ignoreEnv", ignoreEnv));
}
