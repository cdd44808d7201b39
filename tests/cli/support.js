import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inflightLockPath } from "codex-pair-state";
import { age, filesIn, ROOT, tempDir, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

export const CLI = join(ROOT, "dist", "cli.mjs");
export const HOUR = 3_600_000;
/** Past the largest pid of any system. */
export const NO_SUCH_PID = 2 ** 30;

/** The caller's terminal and settings must not show in the output. */
export const environment = (env) => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(COLUMNS|NO_COLOR|CODEX_PAIR_(?!BACKEND).*)$/.test(name),
    ),
  ),
  TZ: "UTC",
  ...env,
});

/** A project that has opted in, with `files` below its `.codex-pair/`. */
export function project(files = {}) {
  const dir = tempDir();
  for (const [name, content] of Object.entries({ "context.md": "", ...files })) write(at(dir, name), content);
  return dir;
}

export const at = (dir, name) => join(dir, ".codex-pair", name);
export const ago = (ms) => new Date(Date.now() - ms).toISOString();
export const jsonLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
export const parseLines = (text) => text.split("\n").slice(0, -1).map(JSON.parse);

export const autoPause = (kind, ms, more) =>
  JSON.stringify({ v: 1, kind, reason: "usage limit reached", at: ago(ms), ...more });

/** A source file that was last edited an hour ago. */
export const source = (dir, name) => age(write(join(dir, name), "code\n"), HOUR);

/** Appends entries to the log. By default they are a minute old. */
export const log = (dir, ...entries) =>
  fs.appendFileSync(
    at(dir, "log.jsonl"),
    jsonLines(entries.map((entry) => ({ timestamp: ago(60_000), ...entry }))),
  );

/** The entry of a review that took half a minute. */
export const review = (file, { high = [], med = [], low = [] } = {}, more = {}) => ({
  file,
  verdict: high.length + med.length + low.length > 0 ? "concerns" : "none",
  counts: { high: high.length, med: med.length, low: low.length },
  durationMs: 30_000,
  concerns: { high, med, low },
  ...more,
});

/** Writes one of the plugin's own records about `file`. */
export const beside = (dir, folder, file, record) =>
  write(
    at(dir, `state/${folder}/${basename(inflightLockPath(dir, file))}.json`),
    JSON.stringify({ file, ...record }),
  );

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

/** Every file below `dir` with its time and content, to show that nothing has changed. */
export const snapshot = (dir) =>
  filesIn(dir).map((name) => {
    const stats = fs.lstatSync(join(dir, name));
    return [name, stats.mtimeMs, stats.isFile() && fs.readFileSync(join(dir, name), "latin1")];
  });

/** An install of the package that has no addon, and that every user can read. Gives its command. */
export function installWithoutAddon() {
  const home = join(tempDir(), "codex-pair-state");
  fs.cpSync(join(ROOT, "dist"), join(home, "dist"), { recursive: true });
  return join(home, "dist", "cli.mjs");
}
