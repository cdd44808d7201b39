import { builtin } from "./builtins.js";

/** The number that this platform has for ESTALE, or 0. */
export const staleErrno = () => builtin("node:os").constants.errno.ESTALE ?? 0;

/**
 * An error's code. Node 20 has no name for some, ESTALE among them, so those are looked up by number.
 * @param {any} error
 * @returns {string}
 */
export function codeOf(error) {
  const code = typeof error?.code === "string" ? error.code : "UNKNOWN";
  if (!/^unknown/i.test(code)) return code;
  const number = -(error?.errno ?? code.slice(code.lastIndexOf(" ")));
  const names = Object.entries(builtin("node:os").constants.errno);
  return names.find(([, errno]) => errno === number)?.[0] ?? "UNKNOWN";
}
