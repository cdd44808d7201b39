// An inflight lock that a hook takes, and leaves to a worker.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as state from "codex-pair-state";
import { age, ROOT, read, tempDir, write } from "../support/files.js";
import { BACKENDS, inProcess, inThread } from "../support/processes.js";

const TTL = state.INFLIGHT_TTL_MIN_MS;
const acquire = (dir, file = "a.ts") => state.tryAcquireInflightLock(dir, file, TTL);
const holders = (dir) => state.listInflight(dir).map(({ holder }) => holder);

/** Runs a hook that takes the lock and then runs `rest`. Gives its exit status. */
function runHook(dir, rest, backend = process.env.CODEX_PAIR_BACKEND) {
  const source = `import fs from "node:fs";
    import * as state from "codex-pair-state";
    const { lockPath } = state.tryAcquireInflightLock(process.argv[1], "a.ts", ${TTL});
    ${rest}`;
  const env = { ...process.env, CODEX_PAIR_BACKEND: backend };
  return spawnSync(process.execPath, ["--input-type=module", "-e", source, dir], { cwd: ROOT, env }).status;
}

for (const backend of BACKENDS) {
  test(`a ${backend} hook's lock outlives it, until the worker releases it`, async (t) => {
    for (const ending of ["", "process.exit(0);"]) {
      const dir = tempDir();
      assert.equal(runHook(dir, ending, backend), 0);
      const [{ lockPath, file, ttlMs, holder }] = state.listInflight(dir);
      assert.deepEqual([file, ttlMs, holder], ["a.ts", TTL, "unknown"]);
      assert.deepEqual(Object.keys(JSON.parse(read(lockPath).split("\n")[1])), ["file", "ttlMs", "handedBy"]);

      assert.deepEqual([state.sweepInflight(dir), acquire(dir).reason], [0, "in-flight"]);
      state.releaseInflightLock(lockPath);
      assert.deepEqual(holders(dir), ["unknown"]);

      const work = ({ api, dir, lockPath }) => {
        api.releaseInflightLock(api.tryAcquireInflightLock(dir, "another.ts", 600_000).lockPath);
        api.releaseInflightLock(lockPath);
      };
      await inProcess(t, work, { dir, lockPath }).result();
      assert.deepEqual(fs.readdirSync(state.inflightRoot(dir)), []);
    }
  });
}

test("a hook that crashes or fails hands nothing on", () => {
  for (const ending of [
    'throw new Error("crash");',
    'Promise.reject(new Error("crash"));',
    "await new Promise(() => {});",
    "process.exit(2);",
    "process.exitCode = 1;",
    'process.kill(process.pid, "SIGKILL");',
  ]) {
    const dir = tempDir();
    assert.notEqual(runHook(dir, ending), 0, ending);
    assert.deepEqual([holders(dir), acquire(dir).recoveredStale], [["dead"], true], ending);
  }
});

test("a release in a later exit handler still works", () => {
  const dir = tempDir();
  runHook(dir, 'process.on("exit", () => state.releaseInflightLock(lockPath)); process.exit(0);');
  assert.deepEqual(fs.readdirSync(state.inflightRoot(dir)), []);
});

test("a handed lock keeps its age, and ends with its TTL", () => {
  const dir = tempDir();
  const taken = Math.floor(Date.now() / 1000) - 300;
  runHook(dir, `fs.utimesSync(lockPath, ${taken}, ${taken});`);
  const lockPath = state.inflightLockPath(dir, "a.ts");
  assert.deepEqual([holders(dir), fs.statSync(lockPath).mtimeMs], [["unknown"], taken * 1000]);
  age(lockPath, TTL + 1000);
  assert.equal(acquire(dir).recoveredStale, true);
});

test("the pid alone does not make a handed lock ours, since sandboxes repeat pids", () => {
  const dir = tempDir();
  runHook(dir, "");
  const { lockPath } = acquire(dir);
  write(lockPath, read(lockPath).replace(/^\d+/, process.pid));
  state.releaseInflightLock(lockPath);
  assert.deepEqual(holders(dir), ["unknown"]);
});

test("a worker may finish before the hook exits, which then leaves the next lock alone", async (t) => {
  const dir = tempDir();
  const takeAndWait = async ({ api, dir, tell, hear }) => {
    await tell(api.tryAcquireInflightLock(dir, "a.ts", 600_000).lockPath);
    await hear();
  };
  const hook = inProcess(t, takeAndWait, { dir });
  const lockPath = await hook.next();
  await inThread(t, ({ api, lockPath }) => api.releaseInflightLock(lockPath), { lockPath }).result();
  assert.deepEqual(acquire(dir), { acquired: true, lockPath });
  hook.send();
  await hook.result();
  assert.deepEqual(holders(dir), ["alive"]);
});

test("the record of a swept review goes with the file's next review, or after a month", () => {
  const dir = tempDir();
  const folder = join(state.stateRoot(dir), "killed");
  age(write(join(folder, "0123456789abcdef.json"), "{}"), 31 * 86_400_000);
  runHook(dir, "process.exit(1);");
  assert.equal(state.sweepInflight(dir), 1);
  const files = fs.readdirSync(folder).map((name) => JSON.parse(read(join(folder, name))).file);
  assert.deepEqual(files, ["a.ts"]);
  acquire(dir);
  assert.deepEqual(fs.readdirSync(folder), []);
});
