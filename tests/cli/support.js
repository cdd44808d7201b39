// Runs the command, and reviews beside it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, ROOT, tempDir } from "../support/files.js";
import { inProcess } from "../support/processes.js";
import { HOUR } from "./project.js";

/** Past the largest pid of any system. */
export const NO_SUCH_PID = 2 ** 30;

/** The caller's terminal and settings must not show in the output. */
export const environment = (env) => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(COLUMNS|NO_COLOR|CLAUDE_PLUGIN_ROOT|CODEX_PAIR_(?!BACKEND).*)$/.test(name),
    ),
  ),
  TZ: "UTC",
  ...env,
});

/** Runs the real command in `cwd`. */
export const run = (cwd, args, { env, cli = CLI, wrapper = [], ...options } = {}) => {
  const [command, ...words] = [...wrapper, process.execPath, cli, ...args];
  return spawnSync(command, words, {
    cwd,
    env: environment(env),
    encoding: "utf8",
    timeout: 60_000,
    ...options,
  });
};

export const runJson = (cwd, args, options) => JSON.parse(run(cwd, [...args, "--json"], options).stdout);

/** Starts the command, which is killed when test `t` ends. */
export function start(t, cwd, args, env) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: environment(env) });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => (output[name] += chunk));
  }
  const ended = once(child, "close").then(([status]) => status);
  t.after(() => child.kill("SIGKILL") && ended);
  async function until(condition) {
    for (const deadline = Date.now() + 30_000; !condition(output); await sleep(5)) {
      if (Date.now() > deadline)
        throw new Error(`still waiting, after: ${JSON.stringify(output).slice(-500)}`);
    }
  }
  return { child, output, ended, until };
}

/** A process that holds the inflight lock of `name` until it is killed. */
export async function startReview(t, dir, name, ttlMs = HOUR) {
  const hold = async ({ api, tell, hear, dir, file, ttlMs }) => {
    await tell(api.tryAcquireInflightLock(dir, file, ttlMs).lockPath);
    await hear();
  };
  const review = inProcess(t, hold, { dir, file: join(dir, name), ttlMs });
  return { ...review, lockPath: await review.next() };
}

/** An install of the package that has no addon, and that every user can read. Gives its command. */
export function installWithoutAddon() {
  const home = join(tempDir(), "codex-pair-state");
  fs.cpSync(join(ROOT, "dist"), join(home, "dist"), { recursive: true });
  return join(home, "dist", "cli.mjs");
}
