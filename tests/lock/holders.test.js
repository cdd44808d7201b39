// A live holder is never taken for dead, and a dead one never blocks for good.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { listInflight, tryAcquireInflightLock } from "codex-pair-state";
import { appendLine, sweepDir, updateJson, updateJsonSync } from "codex-pair-state/fs";
import { updateGuardState } from "codex-pair-state/hooks";
import { acquireLock, acquireLockSync, lockHolders, withLock } from "codex-pair-state/lock";
import { age, filesIn, posixOnly, read, tempDir, write } from "../support/files.js";
import {
  HERE,
  OTHER_KERNEL,
  RENAMED,
  SANDBOX,
  SHIFTED_TIME,
  WITHOUT_PROC,
  weakSandbox,
} from "../support/places.js";
import { BACKEND, inProcess } from "../support/processes.js";
import { foreignClaim, TIMEOUT } from "./support.js";

const hasWitness = BACKEND === "native" || process.platform !== "linux";
const claimsIn = (dir) => join(dir, ".file.claims");
const claimName = (dir) => fs.readdirSync(claimsIn(dir)).find((name) => name !== ".gitignore");
const claimIn = (dir) => join(claimsIn(dir), claimName(dir));

/** Takes the public lock, or an update's, and an inflight lock, and dies when it hears anything. */
async function hold({ api, dir, updates, tell, hear }) {
  const work = async () => {
    await tell(api.tryAcquireInflightLock(dir, "a.ts", 600_000).acquired);
    await hear();
    process.kill(process.pid, "SIGKILL");
  };
  await (updates ? api.updateJson(`${dir}/file`, work) : api.withLock(`${dir}/file`, work));
}

async function holderIn(t, { wrapper }, updates = false) {
  const dir = tempDir();
  const holder = inProcess(t, hold, { dir, updates }, { wrapper });
  assert.equal(await holder.next(), true);
  return {
    dir,
    path: join(dir, "file"),
    pid: holder.pid,
    die: () => Promise.all([holder.send(), holder.ended]),
  };
}

describe("a live holder keeps both locks", { concurrency: true }, () => {
  for (const [name, there, here] of [
    ["between two sandboxes under an outer /proc", weakSandbox(40), weakSandbox()],
    ["from another kernel with the same host name", HERE, OTHER_KERNEL],
    ["in a time namespace", SHIFTED_TIME, HERE],
    ["seen from a time namespace", HERE, SHIFTED_TIME],
    ["in a sandbox", SANDBOX, HERE],
    ["seen without /proc", SANDBOX, WITHOUT_PROC],
  ]) {
    test(name, { skip: there.skip || here.skip }, async (t) => {
      const { dir } = await holderIn(t, there);
      const body = async ({ api, dir }) => [
        await api.acquireLock(`${dir}/file`, { timeoutMs: 0 }).catch(({ code }) => code),
        api.tryAcquireInflightLock(dir, "a.ts", 600_000).reason,
      ];
      assert.deepEqual(await inProcess(t, body, { dir }, here).result(), ["ELOCKTIMEOUT", "in-flight"]);
    });
  }
});

describe("a dead holder", { concurrency: true }, () => {
  for (const [name, there, skip] of [
    ["here", HERE],
    ["under another host name", RENAMED],
    ["in a sandbox", SANDBOX, !hasWitness && "needs the addon"],
  ]) {
    test(`${name} frees both locks at once`, { skip: there.skip || skip }, async (t) => {
      const { dir, path, die } = await holderIn(t, there);
      assert.deepEqual(
        lockHolders(path).map(({ holder }) => holder),
        ["alive"],
      );
      await die();
      assert.deepEqual([lockHolders(path), listInflight(dir)[0].holder], [[], "dead"]);
      await withLock(path, () => {}, { timeoutMs: 0 });
      assert.equal(tryAcquireInflightLock(dir, "a.ts", 600_000).recoveredStale, true);
    });
  }

  test("whose pid is in use again is known by its witness", {
    skip: !hasWitness && "needs the addon",
  }, async (t) => {
    const { dir, path, die } = await holderIn(t, HERE);
    await die();
    const parts = claimName(dir).split(".");
    fs.renameSync(claimIn(dir), join(claimsIn(dir), parts.with(3, process.pid).join(".")));
    await withLock(path, () => {}, { timeoutMs: 0 });
  });

  for (const [name, there] of Object.entries({
    "on another kernel": OTHER_KERNEL,
    "without /proc": WITHOUT_PROC,
  })) {
    test(`${name} keeps an update's lease until it runs out`, there, async (t) => {
      const { dir, path, die } = await holderIn(t, there, true);
      await die();
      age(claimIn(dir), 0);
      await assert.rejects(
        updateJson(path, () => 1, { timeoutMs: 0 }),
        { message: /cannot be asked.*five seconds/ },
      );
      assert.equal(await updateJson(path, () => 1, { timeoutMs: 60_000 }), 1);
    });
  }
});

test("a caller's claim of a minute ago that cannot be asked goes only with staleMs", async () => {
  const dir = tempDir();
  const [path, claim] = [join(dir, "file"), age(foreignClaim(join(dir, "file"), "exclusive"), 60_000)];
  await assert.rejects(
    updateJson(path, () => 1, { timeoutMs: 0 }),
    ({ message }) =>
      /pid 77, which cannot be asked \(it is of another host.*pass staleMs/.test(message) &&
      message.includes(claim),
  );
  await assert.rejects(acquireLock(path, { timeoutMs: 0, staleMs: 600_000 }), TIMEOUT);
  assert.deepEqual(
    lockHolders(path).map(({ pid, shared, holder }) => [pid, shared, holder]),
    [[77, false, "unknown"]],
  );
  await withLock(path, () => {}, { timeoutMs: 0, staleMs: 30_000 });
  assert.throws(() => acquireLockSync(path, { staleMs: "1m" }), { name: "TypeError", message: /^staleMs / });
});

test("every write of ours takes a lease, and evicts one that has run out", async () => {
  const dir = tempDir();
  const path = join(dir, "file");
  const labels = [];
  const look = () => void labels.push(claimName(dir).split(".")[0]);
  for (const call of [
    () => updateJson(path, look, { initial: {} }),
    () => updateGuardState(path, look),
    () => appendLine(path, "a"),
  ]) {
    age(foreignClaim(path, "lease"), 6000);
    await call();
  }
  assert.deepEqual([labels, filesIn(dir)], [["lease", "lease"], ["file"]]);
});

test("staleMs takes nothing from a holder that is proven alive, which renews its claim", async (t) => {
  const { dir, path, pid } = await holderIn(t, HERE);
  age(claimIn(dir), 60_000);
  await assert.rejects(acquireLock(path, { timeoutMs: 0, staleMs: 0 }), {
    message: new RegExp(`pid ${pid}, which is alive`),
  });
  while (Date.now() - fs.statSync(claimIn(dir)).mtimeMs > 30_000) await sleep(50);
});

test("a held lock does not keep its process alive", async (t) => {
  const body = async ({ api, path }) => {
    await api.acquireLock(path);
    return process.getActiveResourcesInfo().includes("Timeout");
  };
  assert.equal(await inProcess(t, body, { path: join(tempDir(), "file") }).result(), false);
});

test("lockHolders lists readers, and creates nothing", () => {
  const dir = tempDir();
  const path = join(dir, "file");
  assert.deepEqual([lockHolders(path), fs.readdirSync(dir)], [[], []]);
  const locks = [1, 2].map(() => acquireLockSync(path, { shared: true }));
  const [{ ageMs, ...first }, second] = lockHolders(path);
  assert.deepEqual(
    [first, ageMs >= 0, second.shared],
    [{ pid: process.pid, shared: true, holder: "alive" }, true, true],
  );
  for (const lock of locks) lock.release();
});

test("an update whose claim was removed writes nothing, and says so", posixOnly, async () => {
  const dir = tempDir();
  const path = write(join(dir, "file"), "0");
  for (const remove of [claimsIn, claimIn]) {
    const update = (count) => {
      fs.rmSync(remove(dir), { recursive: true });
      return count + 1;
    };
    await assert.rejects(updateJson(path, update), { code: "ECOMPROMISED", path });
    assert.throws(() => updateJsonSync(path, update), { code: "ECOMPROMISED" });
  }
  assert.deepEqual([read(path), fs.readdirSync(dir)], ["0", ["file"]]);
});

test("a sweep leaves lock files and claims alone", async () => {
  const dir = tempDir();
  for (const path of [
    write(join(dir, "file.lock"), ""),
    write(join(dir, "old"), ""),
    foreignClaim(join(dir, "file"), "shared"),
  ])
    age(path, 60_000);
  for (const folder of [dir, claimsIn(dir)]) await sweepDir(folder, { maxAgeMs: 0, maxFiles: 0 });
  assert.deepEqual(
    filesIn(dir).map((name) => name.split(".")[2] ?? name),
    ["claims/shared", "file.lock"],
  );
});
