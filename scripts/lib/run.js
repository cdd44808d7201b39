// Runs other programs for the project's scripts.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Ends the script with a message instead of a stack trace.
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/**
 * Runs a command in the project's root, and ends the script if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] Added to this process's own.
 */
export function run(command, args, env) {
  const { status, error } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: "inherit",
    env: { ...process.env, ...env },
  });
  if (status !== 0) fail(`Failed: ${command} ${args.join(" ")}${error ? ` (${error.message})` : ""}`);
}

/**
 * A command's output, or `undefined` if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function output(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: ROOT, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * Runs a development dependency's script. Its shim in `.bin` would need a shell on Windows.
 * @param {string} script Its path below `node_modules`.
 * @param {string[]} args
 */
export const runTool = (script, args) => run(process.execPath, [join(ROOT, "node_modules", script), ...args]);
