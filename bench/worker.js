// One of several contending processes: `node worker.js JOB PATH`. It starts on "go", and reports a count.

import { once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";

const [job, path] = process.argv.slice(2);

/** @param {string} entry */
const ours = (entry) => import(new URL(`../dist/${entry}.mjs`, import.meta.url).href);

/** @param {() => Promise<() => unknown>} acquire Resolves to the function that releases. */
const turnsInTwoSeconds = (acquire) => async () => {
  let turns = 0;
  for (const end = Date.now() + 2000; Date.now() < end; turns++) {
    const release = await acquire();
    fs.writeFileSync(path, `${Number(fs.readFileSync(path, "utf8")) + 1}`, { flag: "r+" });
    await release();
  }
  return turns;
};

/** @type {Record<string, () => Promise<() => Promise<number>>>} */
const JOBS = {
  async log() {
    const { appendLog, backendInfo } = await ours("state");
    backendInfo();
    return async () => {
      for (let n = 0; n < 50; n++) await appendLog(path, { n });
      return 50;
    };
  },
  async lock() {
    const { acquireLock } = await ours("lock");
    return turnsInTwoSeconds(async () => (await acquireLock(path, { timeoutMs: 60_000 })).release);
  },
  async "proper-lockfile"() {
    const { lock } = createRequire(import.meta.url)("proper-lockfile");
    // Its own default waits a second before the first retry. These waits are about as long as ours.
    const retries = { retries: 2000, minTimeout: 1, maxTimeout: 32, randomize: true };
    return turnsInTwoSeconds(() => lock(path, { retries }));
  },
};

const work = await JOBS[job]();
process.send?.("ready");
await once(process, "message");
process.send?.(await work());
// An exit takes the processor from those still at work.
await once(process, "disconnect");
