// One process of `npm run stress`. It works until a file named `stop` appears.

import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";

const [job, dir, id] = process.argv.slice(2);
const api = await import(new URL(`../../dist/${job === "update" ? "fs" : job}.mjs`, import.meta.url).href);

/** @param {number} n */
async function countAndLog(n) {
  const began = Date.now();
  const count = api.recordReviewFailure(dir, "stress");
  await api.updateRepetitions(dir, "a.ts", ["h"]);
  await api.appendLog(dir, { id: Number(id), n });
  return { id: Number(id), n, count, began, ended: Date.now() };
}

function takeTurn() {
  const [counter, began] = [join(dir, "counter"), performance.now()];
  return api.withLock(counter, () => {
    const waited = performance.now() - began;
    fs.writeFileSync(counter, `${Number(fs.readFileSync(counter, "utf8")) + 1}`, { flag: "r+" });
    return waited;
  });
}

/** An update that lost its lease has written nothing, and counts as none. */
const count = () =>
  api
    .updateJson(join(dir, "counter"), (/** @type {number} */ n) => n + 1, { initial: 0, timeoutMs: 120_000 })
    .catch((/** @type {any} */ error) => (error.code === "ECOMPROMISED" ? null : Promise.reject(error)));

const work = { state: countAndLog, update: count }[job] ?? takeTurn;
const receipts = fs.openSync(join(dir, "receipts", id), "a");
process.send?.("ready");
await once(process, "message");
process.disconnect();
for (let n = 0, parent = process.ppid; !fs.existsSync(join(dir, "stop")) && process.ppid === parent; n++) {
  fs.writeSync(receipts, `${JSON.stringify(await work(n))}\n`);
}
