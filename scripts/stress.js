// `npm run stress [-- state|update|lock]`: many real processes of both backends, for longer than a test may take.

import { fork, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { fail, ROOT } from "./lib/run.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { processes: { type: "string", default: "32" }, seconds: { type: "string" } },
});
const PROCESSES = Number(values.processes);

/** Pids of its own, and for every other worker a `/proc` to match. Killing `unshare` kills what is in it. */
const SANDBOX = ["--pid", "--fork", "--kill-child"];
const CAN_SANDBOX = spawnSync("unshare", [...SANDBOX, "--mount-proc", "true"]).status === 0;
/** @param {number} id */
const isSandboxed = (id) => CAN_SANDBOX && id % 8 >= 4;

/** @param {number} below */
const randomInt = (below) => Math.floor(Math.random() * below);

/**
 * Starts a worker, and resolves once it is ready to go.
 * @param {string} job
 * @param {string} dir
 * @param {number} id
 */
async function startWorker(job, dir, id) {
  // The log is over this size from the start, so that every append past the 1000th rotates it.
  const env = {
    ...process.env,
    CODEX_PAIR_BACKEND: id % 2 ? "wasm" : "native",
    CODEX_PAIR_MAX_LOG_BYTES: "1",
  };
  const execArgv = [...SANDBOX, ...(id % 4 < 2 ? ["--mount-proc"] : []), process.execPath];
  const place = isSandboxed(id) ? { execPath: "unshare", execArgv } : {};
  const worker = fork(join(ROOT, "scripts", "lib", "stress-worker.js"), [job, dir, `${id}`], {
    env,
    ...place,
  });
  const exited = once(worker, "exit");
  await once(worker, "message");
  return { id, worker, exited };
}

/**
 * What the workers wrote down after each call had returned, one list for each worker.
 * @param {string} dir
 * @returns {any[][]}
 */
const receipts = (dir) =>
  fs.readdirSync(join(dir, "receipts")).map((name) =>
    fs
      .readFileSync(join(dir, "receipts", name), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  );

/**
 * Runs workers, and kills and freezes them at random. It calls `look` after each blow.
 * @type {(job: string, dir: string, seconds: number, look?: () => void) => Promise<Record<"kills" | "sandboxKills" | "freezes" | "crashed", number>>}
 */
async function disturb(job, dir, seconds, look) {
  const slots = await Promise.all(Array.from({ length: PROCESSES }, (_, id) => startWorker(job, dir, id)));
  for (const { worker } of slots) worker.send("go");
  const blows = { kills: 0, sandboxKills: 0, freezes: 0 };
  for (const end = Date.now() + seconds * 1000; Date.now() < end; look?.()) {
    await sleep(randomInt(400));
    const slot = randomInt(PROCESSES);
    const { id, worker, exited } = slots[slot];
    if (randomInt(2) && !isSandboxed(id)) {
      blows.freezes++;
      worker.kill("SIGSTOP");
      setTimeout(() => worker.kill("SIGCONT"), randomInt(job === "update" ? 8000 : 3000));
    } else {
      blows.sandboxKills += Number(isSandboxed(id));
      worker.kill("SIGKILL");
      await exited;
      slots[slot] = await startWorker(job, dir, PROCESSES + blows.kills++);
      slots[slot].worker.send("go");
    }
  }
  fs.writeFileSync(join(dir, "stop"), "");
  const codes = await Promise.all(slots.map(({ exited }) => exited));
  return { ...blows, crashed: codes.filter(([code]) => code !== 0).length };
}

/**
 * Counts with `updateJson`.
 * @param {string} dir
 * @param {number} seconds
 */
async function update(dir, seconds) {
  const blows = await disturb("update", dir, seconds);
  const counts = receipts(dir)
    .flat()
    .filter((count) => count !== null);
  const stored = Number(fs.readFileSync(join(dir, "counter"), "utf8"));
  const countedTwice = counts.length - new Set(counts).size;
  const evicted = receipts(dir).flat().length - counts.length;
  return {
    figures: { acknowledged: counts.length, stored, countedTwice, evicted, ...blows },
    holds:
      stored >= counts.length && stored <= counts.length + blows.kills && countedTwice + blows.crashed === 0,
  };
}

/**
 * Counts and logs in a project's state.
 * @param {string} dir
 * @param {number} seconds
 */
async function state(dir, seconds) {
  const api = await import(new URL("../dist/state.mjs", import.meta.url).href);
  const seen = { mostLeftovers: 0, lostLines: 0, logChecks: 0 };
  const locks = join(api.stateRoot(dir), "locks");
  const blows = await disturb("state", dir, seconds, () => {
    if (fs.existsSync(locks)) seen.mostLeftovers = Math.max(seen.mostLeftovers, fs.readdirSync(locks).length);
    seen.lostLines += gapsIn(api.readLog(dir).entries);
    seen.logChecks++;
  });

  const rounds = receipts(dir).flat();
  const entries = api.readLog(dir).entries;
  // Rotation drops only the oldest, so a line that began after the oldest kept one had ended must be there.
  const oldest = rounds.find(({ id, n }) => id === entries[0].id && n === entries[0].n)?.ended ?? Infinity;
  const logged = new Set(entries.map((/** @type {any} */ { id, n }) => `${id} ${n}`));
  seen.lostLines += rounds.filter(({ id, n, began }) => began > oldest && !logged.has(`${id} ${n}`)).length;
  const [failures, repeats] = [
    api.readFailureCount(dir),
    api.loadRepetitionsForFile(dir, "a.ts").get("h").count,
  ];
  // What was killed in a sandbox cannot be asked, so only the next writer of the same thing clears its claim.
  await Promise.all([api.appendLog(dir, {}), api.updateRepetitions(dir, "a.ts", [])]);
  api.recordReviewFailure(dir, "last");
  const leftovers = fs.readdirSync(locks).length;
  const countedTwice = rounds.length - new Set(rounds.map(({ count }) => count)).size;
  // A killed worker may have made an update that it never wrote down.
  const fits = (/** @type {number} */ stored) =>
    stored >= rounds.length && stored <= rounds.length + blows.kills;
  return {
    figures: { acknowledged: rounds.length, failures, repeats, countedTwice, ...seen, leftovers, ...blows },
    holds: fits(failures) && fits(repeats) && countedTwice + seen.lostLines + leftovers + blows.crashed === 0,
  };
}

/**
 * How many lines are missing between the lines of one worker.
 * @param {{ id: number, n: number }[]} entries
 */
function gapsIn(entries) {
  const last = new Map();
  let gaps = 0;
  for (const { id, n } of entries) {
    gaps += Math.max(0, n - (last.get(id) ?? n) - 1);
    last.set(id, n);
  }
  return gaps;
}

/**
 * Takes short turns on one public lock, with the default timeout.
 * @param {string} dir
 * @param {number} seconds
 */
async function lock(dir, seconds) {
  fs.writeFileSync(join(dir, "counter"), "0");
  const slots = await Promise.all(Array.from({ length: PROCESSES }, (_, id) => startWorker("lock", dir, id)));
  for (const { worker } of slots) worker.send("go");
  await sleep(seconds * 1000);
  fs.writeFileSync(join(dir, "stop"), "");
  const failed = (await Promise.all(slots.map(({ exited }) => exited))).filter(([code]) => code !== 0).length;
  const waits = receipts(dir);
  const [turns, counter] = [waits.flat().length, Number(fs.readFileSync(join(dir, "counter"), "utf8"))];
  const longestWaitMs = Math.round(waits.flat().reduce((longest, wait) => Math.max(longest, wait), 0));
  const fewestTurns = Math.min(...waits.map((own) => own.length));
  return {
    figures: {
      turns,
      counter,
      turnsPerSecond: Math.round(turns / seconds),
      longestWaitMs,
      fewestTurns,
      failed,
    },
    holds: failed === 0 && counter === turns,
  };
}

const JOBS = {
  state: { run: state, seconds: 60 },
  update: { run: update, seconds: 60 },
  lock: { run: lock, seconds: 30 },
};
if (positionals.some((name) => !(name in JOBS)))
  fail("Usage: npm run stress -- [state] [update] [lock] [--processes N] [--seconds N]");
await import("./build.js");
if (!CAN_SANDBOX)
  console.error("No process runs in a sandbox: that needs unshare, and the right to make namespaces.");
for (const [name, { run, seconds }] of Object.entries(JOBS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  const dir = fs.mkdtempSync(join(tmpdir(), "codex-pair-stress-"));
  fs.mkdirSync(join(dir, "receipts"));
  const { figures, holds } = await run(dir, Number(values.seconds ?? seconds));
  console.log(name, figures);
  if (!holds) fail(`The ${name} run broke a guarantee. Its files are in ${dir}`);
  fs.rmSync(dir, { recursive: true });
}
