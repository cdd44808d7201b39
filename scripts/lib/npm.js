// Runs npm itself.

import { dirname, join } from "node:path";

/**
 * The program and arguments that run npm without a shell, which its shim would need on Windows.
 * @param {string[]} args
 * @returns {[string, string[]]}
 */
export function npmCommand(args) {
  const running = process.env.npm_execpath;
  if (running?.endsWith("npm-cli.js")) return [process.execPath, [running, ...args]];
  if (process.platform !== "win32") return ["npm", args];
  return [process.execPath, [join(dirname(process.execPath), "node_modules/npm/bin/npm-cli.js"), ...args]];
}
