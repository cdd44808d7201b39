// Runs npm itself.

import { nodePath } from "../support/builtins.js";

/**
 * The program and arguments that run npm without a shell, which its shim would need on Windows.
 * @param {string[]} args
 * @returns {[string, string[]]}
 */
export function npmCommand(args) {
  const running = process.env.npm_execpath;
  if (running?.endsWith("npm-cli.js")) return [process.execPath, [running, ...args]];
  if (process.platform !== "win32") return ["npm", args];
  return [process.execPath, [nodePath.join(process.execPath, "../node_modules/npm/bin/npm-cli.js"), ...args]];
}
