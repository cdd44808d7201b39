// Real processes of both backends, real threads and real signals: what the simulator cannot show.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as state from "codex-pair-state";
import { age, filesIn, posixOnly, read, tempDir, times, write } from "../support/files.js";
import { inProcess, inThread, race } from "../support/processes.js";

const ascending = (numbers) => numbers.flat().sort((a, b) => a - b);

async function countAndLog({ api, dir, id, tell, hear }) {
  await tell();
  await hear();
  const counts = [];
  for (let n = 0; n < 40; n++) {
    counts.push(api.recordReviewFailure(dir, "x") - 1);
    await Promise.all([api.updateRepetitions(dir, "a.ts", ["h"]), api.appendLog(dir, { n: id * 40 + n })]);
  }
  return counts;
}

function assertNothingLost(dir, counts) {
  assert.deepEqual(ascending(counts), times(160));
  assert.equal(state.loadRepetitionsForFile(dir, "a.ts").get("h").count, 160);
  const logged = state.readLog(dir).entries.flatMap(({ n }) => n ?? []);
  assert.deepEqual(ascending([...new Set(logged)]), times(160));
  assert.deepEqual(filesIn(join(state.stateRoot(dir), "locks")), []);
}

test("processes lose no count and no line, though every append rotates the log", async (t) => {
  const dir = tempDir();
  write(state.logPath(dir), "{}\n".repeat(1000));
  assertNothingLost(dir, await race(t, 4, countAndLog, { dir }, { CODEX_PAIR_MAX_LOG_BYTES: "1" }));
  assert.equal(state.readLog(dir).entries.length, 1000);
});

test("worker threads lose none either", async (t) => {
  const dir = tempDir();
  const workers = times(4).map((id) => inThread(t, countAndLog, { dir, id }));
  await Promise.all(workers.map((worker) => worker.next()));
  for (const worker of workers) worker.send();
  assertNothingLost(dir, await Promise.all(workers.map((worker) => worker.result())));
});

test("each stale lock and each pause goes to exactly one process", async (t) => {
  const dir = tempDir();
  for (const n of times(100)) age(write(state.inflightLockPath(dir, `${n}`), "1"), 1e6);
  const body = async ({ api, dir, tell, hear }) => {
    await tell();
    await hear();
    const won = [];
    for (let n = 0; n < 100; n++) if (api.tryAcquireInflightLock(dir, `${n}`, 600_000).acquired) won.push(n);
    for (let n = 100; n < 120; n++)
      if (api.writeAutoPause(`${dir}/${n}`, { kind: "quota", reason: "x" })) won.push(n);
    await tell(won);
    await hear();
  };
  const racers = times(4).map(() => inProcess(t, body, { dir }));
  await Promise.all(racers.map((racer) => racer.next()));
  for (const racer of racers) racer.send();
  assert.deepEqual(ascending(await Promise.all(racers.map((racer) => racer.next()))), times(120));
});

/** Counts until it is told to stop, and writes down each count that it was given. */
async function countForEver({ api, fs, dir, tell }) {
  await tell();
  while (!fs.existsSync(`${dir}/stop`))
    fs.appendFileSync(`${dir}/given`, `${api.recordReviewFailure(dir, "x")}\n`);
}

/** Freezes a process at a moment when it has a claim. */
async function freezeInClaim(writer, dir) {
  const locks = join(state.stateRoot(dir), "locks");
  for (;;) {
    writer.signal("SIGSTOP");
    await sleep(20);
    if (fs.existsSync(locks) && fs.readdirSync(locks).length > 0) return;
    writer.signal("SIGCONT");
    await sleep(3);
  }
}

test("a process frozen in a step is passed, and overwrites nothing when it wakes", posixOnly, async (t) => {
  const dir = tempDir();
  const writer = inProcess(t, countForEver, { dir });
  await writer.next();
  await freezeInClaim(writer, dir);
  const ours = times(5).map(() => state.recordReviewFailure(dir, "x"));
  write(join(dir, "stop"), "");
  writer.signal("SIGCONT");
  await writer.result();
  const given = ascending([ours, read(join(dir, "given")).trim().split("\n").map(Number)]);
  assert.deepEqual(given, times(state.readFailureCount(dir) + 1).slice(1));
});

test("what a killed process leaves is cleared by the next writer of anything", posixOnly, async (t) => {
  const dir = tempDir();
  const writer = inProcess(t, countForEver, { dir });
  await writer.next();
  await freezeInClaim(writer, dir);
  await writer.kill();
  await state.appendLog(dir, {});
  assert.deepEqual(fs.readdirSync(join(state.stateRoot(dir), "locks")), []);
});

test("async calls that wait for a claim leave the event loop and the thread pool free", async () => {
  const dirs = times(8).map(() => tempDir());
  const foreignClaim = `log.${Date.now()}.00000001-00000002-00000003.1.1.1.00000001`;
  for (const dir of dirs) write(join(state.stateRoot(dir), "locks", foreignClaim), "");
  const order = [];
  const appends = dirs.map((dir) => state.appendLog(dir, { n: 1 }).then(() => order.push("append")));
  await sleep(50);
  await fs.promises.stat(dirs[0]).then(() => order.push("stat"));
  await Promise.all(appends);
  assert.equal(order[0], "stat");
  for (const dir of dirs) assert.deepEqual(state.readLog(dir).entries, [{ n: 1 }]);
});

test("a full disk leaves the old count, no pause and no lock", posixOnly, async (t) => {
  const dir = tempDir();
  state.recordReviewFailure(dir, "x");
  const body = ({ api, dir }) => [
    api.recordReviewFailure(dir, "x"),
    api.writeAutoPause(dir, { kind: "quota", reason: "x" }),
    api.tryAcquireInflightLock(dir, "a.ts", 1000).reason,
  ];
  const wrapper = ["sh", "-c", 'ulimit -f 0 && exec "$0" "$@"'];
  assert.deepEqual(await inProcess(t, body, { dir }, { wrapper }).result(), [2, false, "error"]);
  assert.deepEqual([state.readFailureCount(dir), filesIn(state.pairRoot(dir))], [1, ["state/failures.json"]]);
});
