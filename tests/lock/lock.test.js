import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { acquireLock, acquireLockSync, withLock, withLockSync } from "codex-pair-state/lock";
import { freshPath, linuxOnly, posixOnly, read, tempDir, times, write } from "../support/files.js";
import { BACKEND, inProcess, inThread, race } from "../support/processes.js";
import { claimsOf, foreignClaim, TIMEOUT } from "./support.js";

const PATIENT = { timeoutMs: 60_000 };

async function hold({ api, path, options, tell, hear }) {
  await api.withLock(path, () => Promise.all([tell(), hear()]), { timeoutMs: 60_000, ...options });
}

async function until(condition) {
  while (!condition()) await sleep(5);
}

for (const kernel of [false, true]) {
  describe(kernel ? "the kernel lock" : "the default lock", {
    skip: kernel && BACKEND === "wasm" && "needs the addon",
  }, () => {
    const tryOnce = (path, options) => withLock(path, () => "got it", { kernel, timeoutMs: 0, ...options });

    test("returns the callback's result or error, and is free afterwards", async () => {
      const path = join(tempDir(), "new", "folder", "é".repeat(kernel ? 100 : 127));
      assert.deepEqual(await withLock(path, async (lock) => lock, { kernel }), { locked: true });
      const error = new Error("mine");
      await assert.rejects(
        withLock(path, () => Promise.reject(error), { kernel }),
        error,
      );
      assert.equal(
        withLockSync(path, () => 7, { kernel, timeoutMs: 0 }),
        7,
      );
      assert.equal(fs.readdirSync(join(path, "..")).length, kernel ? 1 : 0);
    });

    test("a hundred waiters of one thread go one by one, in order", async () => {
      const path = write(freshPath(), "");
      const add = (n) => async () =>
        fs.promises.writeFile(path, `${await fs.promises.readFile(path, "utf8")}${n},`);
      await Promise.all(times(100).map((n) => withLock(path, add(n), { kernel, ...PATIENT })));
      assert.equal(read(path), `${times(100)},`);
    });

    test("processes lose no increment", async (t) => {
      const path = write(freshPath(), "0");
      const body = async ({ api, fs, path, kernel, id, tell, hear }) => {
        await tell();
        await hear();
        const add = () => fs.writeFileSync(path, `${Number(fs.readFileSync(path, "utf8")) + 1}`);
        for (let n = 0; n < 50; n++)
          await api[id < 2 ? "withLock" : "withLockSync"](path, add, { kernel, timeoutMs: 60_000 });
      };
      await race(t, 4, body, { path, kernel }, kernel && { CODEX_PAIR_BACKEND: "native" });
      assert.equal(read(path), "200");
    });

    test("readers share, and keep a writer out", async (t) => {
      const path = freshPath();
      await inProcess(t, hold, { path, options: { kernel, shared: true } }).next();
      assert.equal(
        await withLock(path, () => tryOnce(path, { shared: true }), { kernel, shared: true }),
        "got it",
      );
      await assert.rejects(tryOnce(path), { ...TIMEOUT, path });
    });

    test("a killed holder frees it at once", async (t) => {
      const path = freshPath();
      const holder = inProcess(t, hold, { path, options: { kernel } });
      await holder.next();
      await assert.rejects(tryOnce(path), TIMEOUT);
      await holder.kill();
      assert.equal(await tryOnce(path), "got it");
      assert.equal(fs.existsSync(claimsOf(path)), false);
    });

    test("a terminated worker's lock goes with it", BACKEND === "wasm" ? linuxOnly : {}, async (t) => {
      const path = freshPath();
      const worker = inThread(t, hold, { path, options: { kernel } });
      await worker.next();
      assert.throws(() => acquireLockSync(path, { kernel, timeoutMs: 20 }), TIMEOUT);
      await worker.kill();
      assert.equal(await tryOnce(path, { timeoutMs: 5000 }), "got it");
    });

    test("it is not re-entrant, under any spelling, and says so", posixOnly, async () => {
      const dir = tempDir();
      fs.mkdirSync(join(dir, "real", "sub"), { recursive: true });
      fs.symlinkSync("real/sub", join(dir, "folder"));
      fs.symlinkSync("real/file", join(dir, "link"));
      const lock = await acquireLock(join(dir, "real", "file"), { kernel });
      for (const spelling of [
        "real/file",
        "real//./file/",
        "folder/../file",
        "folder/../file/",
        "folder/../none/../file",
        "link",
      ].map((name) => `${dir}/${name}`)) {
        await assert.rejects(tryOnce(spelling, { timeoutMs: 20 }), {
          ...TIMEOUT,
          message: /this process.*not re-entrant/,
        });
        assert.throws(() => acquireLockSync(spelling, { kernel }), { code: "EDEADLK" });
      }
      lock.release();
    });

    test("a sync call behind its own thread's pending call is EDEADLK", async () => {
      const path = freshPath();
      const pending = tryOnce(path);
      assert.throws(() => withLockSync(path, () => {}, { kernel }), { code: "EDEADLK" });
      assert.equal(await pending, "got it");
    });

    test("of calls that try once together, the first gets it", async () => {
      for (const _ of times(20)) {
        const path = freshPath();
        const [first, ...rest] = await Promise.allSettled(
          times(3).map(() => acquireLock(path, { kernel, timeoutMs: 0 })),
        );
        first.value.release();
        for (const { reason } of rest) assert.match(reason.message, /^ELOCKTIMEOUT: .*this process/);
      }
    });

    test("a signal ends the wait, in the queue and on the disk, and leaves nothing", async (t) => {
      const path = freshPath();
      const holder = inProcess(t, hold, { path, options: { kernel } });
      await holder.next();
      const controller = new AbortController();
      const waits = times(2).map(() =>
        tryOnce(path, { ...PATIENT, signal: controller.signal, failOpen: true }),
      );
      await sleep(50);
      controller.abort("enough");
      await Promise.all(waits.map((wait) => assert.rejects(wait, { name: "AbortError", cause: "enough" })));
      assert.throws(() => acquireLockSync(path, { kernel, signal: controller.signal }), {
        name: "AbortError",
      });
      holder.send();
      await holder.result();
      assert.equal(fs.existsSync(claimsOf(path)), false);
    });

    test("release may be called twice, and does not free the next holder's lock", async () => {
      const path = freshPath();
      const first = acquireLockSync(path, { kernel });
      first[Symbol.dispose]();
      const second = await acquireLock(path, { kernel, timeoutMs: 0 });
      first.release();
      await assert.rejects(tryOnce(path), TIMEOUT);
      second.release();
    });

    test("failOpen goes on unlocked, and warns", async () => {
      const [path, warnings] = [freshPath(), []];
      const options = {
        kernel,
        timeoutMs: 0,
        failOpen: true,
        onWarning: (warning) => warnings.push(warning.code),
      };
      assert.deepEqual(await withLock(path, () => withLock(path, (lock) => lock, options), options), {
        locked: false,
      });
      assert.deepEqual(warnings, ["ELOCKTIMEOUT"]);
    });
  });
}

test("a frozen holder keeps the lock, and the error names it", posixOnly, async (t) => {
  const path = freshPath();
  const holder = inProcess(t, hold, { path });
  await holder.next();
  holder.signal("SIGSTOP");
  const message = new RegExp(
    `no lock after \\d+ ms \\(timeoutMs is 1500\\); it is held by pid ${holder.pid}`,
  );
  await assert.rejects(acquireLock(path, { timeoutMs: 1500 }), { message });
});

test("a waiting writer keeps new readers out, until it freezes", posixOnly, async (t) => {
  const path = freshPath();
  const reader = await acquireLock(path, { shared: true });
  const writer = inProcess(t, hold, { path });
  await until(() => fs.readdirSync(claimsOf(path)).some((name) => name.startsWith("wants-exclusive@")));
  await sleep(5);
  await assert.rejects(acquireLock(path, { shared: true, timeoutMs: 0 }), { message: /has waited longer/ });
  writer.signal("SIGSTOP");
  (await acquireLock(path, { shared: true, ...PATIENT })).release();
  reader.release();
  (await acquireLock(path, { timeoutMs: 0 })).release();
  writer.signal("SIGCONT");
  await writer.next();
});

test("a claim has its documented name, and one from another host stays", async () => {
  const path = freshPath();
  const [gitignore, name] = withLockSync(path, () => fs.readdirSync(claimsOf(path)).sort());
  assert.equal(gitignore, ".gitignore");
  assert.match(
    name,
    new RegExp(`^exclusive\\.\\d+\\.[0-9a-f-]{26}\\.${process.pid}\\.\\d+\\.\\d+\\.[0-9a-f]{8}$`),
  );
  const foreign = foreignClaim(path, "exclusive");
  await assert.rejects(acquireLock(path, { timeoutMs: 0 }), ({ message }) =>
    message.includes(`remove ${foreign}`),
  );
});

test("process.exit keeps the lock to the end, and the next holder leaves nothing", async (t) => {
  const path = freshPath();
  const body = ({ api, fs, path, claims }) =>
    api.withLock(path, () => {
      process.on("exit", () => fs.writeFileSync(path, fs.readdirSync(claims).sort()[1]));
      process.exit(0);
    });
  await inProcess(t, body, { path, claims: claimsOf(path) }).ended;
  assert.match(read(path), /^exiting@\d+\./);
  (await acquireLock(path, { timeoutMs: 0 })).release();
  assert.deepEqual(fs.readdirSync(join(path, "..")), ["file"]);
});

test("the kernel lock is flock(1)'s, private, not inherited, and never on WASM", linuxOnly, async () => {
  const path = freshPath();
  if (BACKEND === "wasm") {
    await assert.rejects(acquireLock(path, { kernel: true }), { code: "ENOTSUP" });
    return assert.deepEqual(fs.readdirSync(join(path, "..")), []);
  }
  fs.chmodSync(write(`${path}.lock`, ""), 0o666);
  const probe = () =>
    spawnSync("sh", ["-c", 'ls -l /proc/$$/fd; flock -n "$0" true', `${path}.lock`], { encoding: "utf8" });
  const inside = withLockSync(path, probe, { kernel: true });
  assert.deepEqual([inside.status, inside.stdout.includes(path), probe().status], [1, false, 0]);
  assert.equal(fs.statSync(`${path}.lock`).mode & 0o777, 0o600);
  fs.symlinkSync(path, `${path}2.lock`);
  await assert.rejects(acquireLock(`${path}2`, { kernel: true, ...PATIENT }), { code: "ELOOP" });
});

test("a wrong argument is a TypeError that names it", async () => {
  const named = (name) => ({ name: "TypeError", message: new RegExp(`^${name} `) });
  await assert.rejects(
    withLock("", () => {}),
    named("path"),
  );
  await assert.rejects(withLock(freshPath(), {}), named("fn"));
  assert.throws(() => withLockSync(freshPath(), () => {}, 5000), named("options"));
  assert.throws(() => withLockSync(freshPath(), async () => {}), named("fn"));
  for (const [name, value] of Object.entries({
    timeoutMs: Number.NaN,
    signal: {},
    shared: 1,
    kernel: "yes",
    failOpen: 0,
    onWarning: "log",
  })) {
    assert.throws(() => acquireLockSync(freshPath(), { [name]: value }), named(name));
  }
});
