import { checkString } from "../internal/arguments.js";
import { call } from "./core.js";

/**
 * Whether a shell would run Stryker.NET for `command`. One that cannot be parsed counts if it names the tool.
 * @param {string | null | undefined} command
 * @returns {boolean}
 */
export const isStrykerInvocation = (command) =>
  call("isStrykerInvocation", checkString("command", command ?? ""));
