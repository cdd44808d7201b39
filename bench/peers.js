// `/lock`, `/fs` and `/store` against proper-lockfile and write-file-atomic, at equal durability.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { comparison, heading, interleaved, timeEach } from "./measure.js";
import { BACKENDS, freshDir, onEachBackend, together, write } from "./setup.js";

const require = createRequire(import.meta.url);
const freshFile = () => write(join(freshDir(), "file"), "0");

/**
 * @param {string} label
 * @param {((path: string) => unknown)[]} calls The peer's, and then ours.
 */
async function warm(label, calls) {
  const contestants = calls.map((call) => {
    const path = freshFile();
    return () => timeEach(30, () => call(path));
  });
  const [peer, native, wasm] = await interleaved(21, contestants);
  comparison(label, peer, [native, wasm]);
}

/**
 * Milliseconds for each turn, while eight processes want one lock.
 * @param {string} job
 * @param {string} backend
 */
async function contended(job, backend) {
  const path = freshFile();
  const { ms, turns } = await together(8, job, path, backend);
  if (turns !== Number(fs.readFileSync(path, "utf8"))) throw new Error(`${job} lost an update`);
  return ms / turns;
}

/**
 * Milliseconds that a fresh process takes to import a lock and a writer, and to write once under the lock.
 * @param {string} work
 * @param {string} backend
 */
function coldStart(work, backend) {
  const script = write(
    join(freshDir(), "start.mjs"),
    `import { readFileSync } from "node:fs";
    const [path, began] = [process.argv[2], process.hrtime.bigint()];
    ${work}
    const ms = Number(process.hrtime.bigint() - began) / 1e6;
    console.log(ms);`,
  );
  const [path, env] = [freshFile(), { ...process.env, CODEX_PAIR_BACKEND: backend }];
  return () => Number(execFileSync(process.execPath, [script, path], { env, encoding: "utf8" }));
}

/**
 * @param {string} label
 * @param {string} theirs
 * @param {string} ours
 */
async function cold(label, theirs, ours) {
  const starts = [coldStart(theirs, ""), ...BACKENDS.map((backend) => coldStart(ours, backend))];
  const [peer, ...times] = await interleaved(31, starts);
  comparison(label, peer, times);
}

const THEIR_START = `const { default: lockfile } = await import("proper-lockfile");
    const { default: writeFileAtomic } = await import("write-file-atomic");
    const release = await lockfile.lock(path);
    await writeFileAtomic(path, "new");
    await release();`;
const OUR_START = `const { withLock } = await import("codex-pair-state/lock");
    const { writeFileAtomic } = await import("codex-pair-state/fs");
    await withLock(path, () => writeFileAtomic(path, "new"));`;

const THEIR_COUNT = `const { default: lockfile } = await import("proper-lockfile");
    const { default: writeFileAtomic } = await import("write-file-atomic");
    const release = lockfile.lockSync(path);
    writeFileAtomic.sync(path, JSON.stringify(JSON.parse(readFileSync(path, "utf8")) + 1), { fsync: false });
    release();`;
const OUR_COUNT = `const { openStore } = await import("codex-pair-state/store");
    openStore("bench", { dir: path + ".stores", sessionId: "session" }).update("count", (count = 0) => count + 1);`;

export async function benchPeers() {
  const [lockfile, theirWrite] = [require("proper-lockfile"), require("write-file-atomic")];
  const locks = await onEachBackend("lock", (api) => api.withLock(freshFile(), () => {}));
  const writers = await onEachBackend("fs", (api) => api.writeFileAtomic(freshFile(), ""));
  const content = JSON.stringify({ setting: "value ".repeat(300) });

  heading("ms", "peer", ...BACKENDS);
  const theirLock = async (/** @type {string} */ path) => (await lockfile.lock(path))();
  /** @type {(api: any, kernel: boolean) => (path: string) => Promise<void>} */
  const ourLock = (api, kernel) => async (path) => (await api.acquireLock(path, { kernel })).release();
  await warm("lock and unlock", [theirLock, ...locks.map((api) => ourLock(api, false))]);
  await warm("lock and unlock, kernel", [theirLock, ourLock(locks[0], true)]);
  for (const fsync of [true, false]) {
    const writes = [theirWrite, ...writers.map((api) => api.writeFileAtomic)];
    await warm(
      `atomic write, fsync: ${fsync}`,
      writes.map((replace) => (path) => replace(path, content, { fsync })),
    );
  }
  const crowds = [
    () => contended("proper-lockfile", ""),
    ...BACKENDS.map((backend) => () => contended("lock", backend)),
  ];
  const [theirTurn, ...ourTurns] = await interleaved(3, crowds);
  comparison("a turn, eight processes contending", theirTurn, ourTurns);
  await cold("cold import, lock and write", THEIR_START, OUR_START);
  await cold("cold import and store.update", THEIR_COUNT, OUR_COUNT);
}
