import assert from "node:assert/strict";
import fs from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, linuxOnly, read, tempDir, write } from "../support/files.js";
import { BACKENDS, inProcess, inThread } from "../support/processes.js";

const TTL = state.INFLIGHT_TTL_MIN_MS;
const acquire = (dir, ttl = TTL) => {
  const { lockPath: _, ...outcome } = state.tryAcquireInflightLock(dir, "a.ts", ttl);
  return outcome;
};
const [FREE, HELD, RECOVERED] = [
  { acquired: true },
  { acquired: false, reason: "in-flight" },
  { acquired: true, recoveredStale: true },
];

async function hold({ api, dir, tell, hear }) {
  const { acquired, lockPath } = api.tryAcquireInflightLock(dir, "a.ts", 600_000);
  await tell(acquired);
  await hear();
  api.releaseInflightLock(lockPath);
}

test("a held lock is refused to its own process too, until it is released or the caller's TTL ends", () => {
  const dir = tempDir();
  const path = state.inflightLockPath(dir, "a.ts");
  assert.deepEqual([acquire(dir), acquire(dir)], [FREE, HELD]);
  age(path, 60_000);
  assert.deepEqual(
    [acquire(dir, 70_000), acquire(dir, 50_000), acquire(dir, 50_000)],
    [HELD, RECOVERED, HELD],
  );
  [path, path, undefined].forEach(state.releaseInflightLock);
  assert.deepEqual(acquire(dir), FREE);
});

for (const backend of BACKENDS) {
  test(`a killed ${backend} holder's lock is listed as dead, swept, and taken over at once`, async (t) => {
    const dirs = [tempDir(), tempDir()];
    for (const dir of dirs) {
      const holder = inProcess(t, hold, { dir }, { env: { CODEX_PAIR_BACKEND: backend } });
      await holder.next();
      const [{ ageMs, ...lock }] = state.listInflight(dir);
      const lockPath = state.inflightLockPath(dir, "a.ts");
      assert.deepEqual(lock, { lockPath, file: "a.ts", pid: holder.pid, ttlMs: TTL, holder: "alive" });
      assert.ok(ageMs >= 0 && ageMs < 60_000);
      assert.deepEqual(acquire(dir), HELD);
      state.releaseInflightLock(lockPath);
      assert.deepEqual([state.sweepInflight(dir), acquire(dir)], [0, HELD]);
      await holder.kill();
      assert.equal(state.readStatus(dir).inflight[0].holder, "dead");
    }
    assert.deepEqual(acquire(dirs[0]), RECOVERED);
    assert.deepEqual([state.sweepInflight(dirs[1]), state.listInflight(dirs[1])], [1, []]);
  });
}

test("a thread that has asked for a lock does not release another thread's", async (t) => {
  const dir = tempDir();
  const worker = inThread(t, hold, { dir });
  await worker.next();
  assert.deepEqual(acquire(dir), HELD);
  state.releaseInflightLock(state.inflightLockPath(dir, "a.ts"));
  assert.deepEqual(acquire(dir), HELD);
  assert.deepEqual(acquire(dir, -1e6), RECOVERED);
  worker.send();
  await worker.result();
  assert.deepEqual(acquire(dir), HELD);
});

test("a bare pid, or a holder on another host, is freed only by the TTL", () => {
  const foreign = '999999\n{"domain":"00000001-00000002-00000003","start":1,"thread":1}\n';
  for (const content of ["999999", "", foreign]) {
    const dir = tempDir();
    const path = write(state.inflightLockPath(dir, "a.ts"), content);
    const [{ file, ttlMs, holder }] = state.listInflight(dir);
    assert.deepEqual(
      [file, ttlMs, holder, state.sweepInflight(dir), acquire(dir)],
      [null, null, "unknown", 0, HELD],
    );
    age(path, TTL + 1000);
    assert.deepEqual(acquire(dir), RECOVERED);
  }
});

test("a reused pid is dead, and so is another boot's lock that is older than this boot", linuxOnly, () => {
  const otherBoot = [/-[0-9a-f]{8}-/, "-0000000f-"];
  for (const [[from, to], ageMs, expected] of [
    [[/"start":\d+/, '"start":1'], 0, RECOVERED],
    [otherBoot, uptime() * 1000 + 600_000, RECOVERED],
    [otherBoot, 0, HELD],
  ]) {
    const dir = tempDir();
    const { lockPath } = state.tryAcquireInflightLock(dir, "a.ts", TTL);
    age(write(lockPath, read(lockPath).replace(from, to)), ageMs);
    assert.deepEqual(acquire(dir, Number.MAX_SAFE_INTEGER), expected);
  }
});

test("a zombie is dead", linuxOnly, async (t) => {
  const dir = tempDir();
  const holder = inProcess(t, hold, { dir });
  await holder.next();
  holder.signal("SIGKILL");
  // Without a turn of the event loop, nothing reaps the child.
  while (!/\) Z (\S+ ){16}1 /.test(read(`/proc/${holder.pid}/stat`)));
  assert.deepEqual(acquire(dir), RECOVERED);
});

test("release deletes nothing but an inflight lock", () => {
  const path = write(join(tempDir(), "notes"), `${process.pid}`);
  state.releaseInflightLock(path);
  assert.ok(fs.existsSync(path));
});
