import { checkString } from "../support/arguments.js";
import { calls } from "./core.js";

/**
 * Whether a shell would run Stryker.NET for `command`. One that cannot be parsed counts if it names the tool.
 * @param {string | null | undefined} command
 * @returns {boolean}
 */
export const isStrykerInvocation = (command) =>
  calls.isStrykerInvocation(checkString("command", command ?? ""));
