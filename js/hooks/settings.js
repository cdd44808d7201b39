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
 * @typedef {object} SettingsOptions
 * @property {readonly string[]} [userOwned] Dotted paths of values that the template never replaces or removes, by
 *   default `["permissions.defaultMode"]`.
 * @property {string | Uint8Array | null | undefined} [previous] The template that was installed before. What only it
 *   had is removed, unless the user has changed it.
 */

/**
 * @param {unknown} existing
 * @param {unknown} rendered
 * @param {SettingsOptions} options
 */
const checked = (existing, rendered, { userOwned = ["permissions.defaultMode"], previous }) =>
  /** @type {const} */ ([
    {
      existing: checkData("existing", existing ?? ""),
      rendered: checkData("rendered", rendered),
      previous: checkData("previous", previous ?? ""),
    },
    checkStrings("userOwned", userOwned),
  ]);

/**
 * The user's file with the template `rendered` installed. Objects merge by key, arrays gain the items that they lack,
 * and the template wins any other value. Text that is not a JSON object is `EBADJSON`, with `line` and `column`.
 * @param {string | Uint8Array | null | undefined} existing The user's file, if there is one. Bytes may be UTF-16.
 * @param {string | Uint8Array} rendered
 * @param {SettingsOptions} [options]
 * @returns {string}
 */
export const mergeSettingsJson = (existing, rendered, options) =>
  calls.mergeSettingsJson(...checked(existing, rendered, checkOptions(options, "userOwned", "previous")));

/**
 * Whether `mergeSettingsJson` would change a value of `existing`. A missing or broken file has drifted.
 * @param {string | Uint8Array | null | undefined} existing
 * @param {string | Uint8Array} rendered
 * @param {SettingsOptions & { ignoreEnv?: readonly string[] }} [options] `ignoreEnv` lists keys of `env`.
 * @returns {boolean}
 */
export function settingsDrifted(existing, rendered, options) {
  const { ignoreEnv = [], ...rest } = checkOptions(options, "userOwned", "previous", "ignoreEnv");
  return calls.settingsDrifted(...checked(existing, rendered, rest), checkStrings("ignoreEnv", ignoreEnv));
}
