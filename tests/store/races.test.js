import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { openStore } from "codex-pair-state/store";
import { read, tempDir, times, write } from "../support/files.js";
import { BACKENDS, inProcess, race } from "../support/processes.js";

const HOOKS = 16;

/** Counts, asks for `once`, pushes five items and drains. */
async function hook({ api, tell, hear, dir, id }) {
  const store = api.openStore("race", { dir, sessionId: "s" });
  await tell();
  await hear();
  const [count, first] = [store.update("n", (n = 0) => n + 1), store.once("notice")];
  for (let n = 0; n < 5; n++) store.push("queue", { id: id * 5 + n, pad: "x".repeat(1500) });
  return { count, first, drained: store.drain("queue").map((item) => item.id) };
}

const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

test("sixteen hooks count to sixteen, one is first, and each item is drained once", async (t) => {
  const results = await race(t, HOOKS, hook, { dir: tempDir() });
  assert.deepEqual(sorted(results.map(({ count }) => count - 1)), times(HOOKS));
  assert.equal(results.filter(({ first }) => first).length, 1);
  assert.deepEqual(sorted(results.flatMap(({ drained }) => drained)), times(HOOKS * 5));
});

test("it stays exact while others are killed in the middle of their calls", async (t) => {
  const [dir, journal] = [tempDir(), write(join(tempDir(), "journal"), "")];
  async function doomed({ api, fs, tell, dir, journal, id }) {
    const store = api.openStore("race", { dir, sessionId: "s" });
    // The first call loads the backend, which on a slow machine takes longer than this process has to live.
    store.update("n", (count = 0) => count);
    await tell();
    for (let n = 0; ; n++) {
      store.update("n", (count = 0) => count);
      store.push("queue", { id: 1e6 * (id + 1) + n, pad: "x".repeat(1500) });
      if (n % 8 === 7)
        fs.appendFileSync(
          journal,
          `${store
            .drain("queue")
            .map((item) => `${item.id},`)
            .join("")}`,
        );
    }
  }
  let isOver = false;
  const racing = race(t, HOOKS, hook, { dir }).finally(() => (isOver = true));
  let kills = 0;
  while (!isOver || kills < 6) {
    const env = { CODEX_PAIR_BACKEND: BACKENDS[kills % BACKENDS.length] };
    const victim = inProcess(t, doomed, { dir, journal, id: kills++ }, { env });
    await victim.next();
    await sleep(40 + 17 * (kills % 7));
    await victim.kill();
  }
  const results = await racing;
  const store = openStore("race", { dir, sessionId: "s" });
  assert.deepEqual([store.get("n"), results.filter(({ first }) => first).length], [HOOKS, 1]);
  const drained = [
    ...results.flatMap(({ drained }) => drained),
    ...read(journal).split(",").slice(0, -1).map(Number),
    ...store.drain("queue").map((item) => item.id),
  ];
  assert.equal(new Set(drained).size, drained.length);
  assert.ok(
    drained.some((id) => id >= 1e6),
    "the killed ones had begun their work",
  );
});

test("a living holder makes a write time out, and a dead one does not", async (t) => {
  const dir = tempDir();
  const holder = inProcess(
    t,
    ({ api, tell, dir }) =>
      api.openStore("race", { dir }).update("n", () => {
        tell();
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      }),
    { dir },
  );
  await holder.next();
  const store = openStore("race", { dir, timeoutMs: 50 });
  assert.throws(() => store.set("n", 1), { code: "ELOCKTIMEOUT" });
  assert.deepEqual([store.get("n"), store.once("another key")], [undefined, true]);
  await holder.kill();
  assert.equal(
    store.update("n", (n = 0) => n + 1),
    1,
  );
});
