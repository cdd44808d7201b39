// With no option given, a lock neither stays for good nor is lost in silence.

import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { appendLine, updateJson } from "codex-pair-state/fs";
import { acquireLock, acquireLockSync, withLock, withLockSync } from "codex-pair-state/lock";
import { age, freshPath, posixOnly, read, tempDir, times, write } from "../support/files.js";
import { needsGit, repository } from "../support/git.js";
import { BACKEND, inProcess } from "../support/processes.js";
import { claimsOf, foreignClaim, TIMEOUT } from "./support.js";

describe("git", needsGit, () => {
  for (const [name, hold] of Object.entries({
    withLock,
    "a shared lock": (path, fn) => withLock(path, fn, { shared: true }),
    updateJson: (path, fn) => updateJson(path, fn, { initial: {} }),
  })) {
    test(`neither sees nor removes the claim of ${name}`, async (t) => {
      const path = freshPath();
      const git = repository(dirname(path));
      const tryOnce = ({ api, path }) => api.acquireLock(path, { timeoutMs: 0 }).catch(({ code }) => code);
      await hold(path, async () => {
        git("add", "-A");
        assert.equal(git("status", "--porcelain"), "");
        git("stash", "-u");
        git("clean", "-fd");
        assert.equal(await inProcess(t, tryOnce, { path }).result(), "ELOCKTIMEOUT");
      });
      assert.deepEqual(fs.readdirSync(dirname(path)), [".git"]);
    });
  }
});

test("a .gitignore that a killed holder left empty is filled, and goes with the folder", () => {
  const path = freshPath();
  const gitignore = write(join(claimsOf(path), ".gitignore"), "");
  assert.equal(
    withLockSync(path, () => read(gitignore)),
    "*\n",
  );
  assert.deepEqual(fs.readdirSync(dirname(path)), []);
});

test("a copy of a released claim holds nothing, though its process lives", {
  skip: BACKEND === "wasm" && process.platform === "linux" && "needs the addon",
}, async () => {
  const [path, stash] = [freshPath(), tempDir()];
  await withLock(path, () => fs.cpSync(claimsOf(path), stash, { recursive: true }));
  fs.cpSync(stash, claimsOf(path), { recursive: true });
  assert.equal(await withLock(path, () => "got it"), "got it");
});

for (const kernel of [false, true]) {
  describe(`a lost ${kernel ? "kernel lock" : "claim"}`, {
    skip: (kernel && BACKEND === "wasm" && "needs the addon") || posixOnly.skip,
  }, () => {
    const lose = (path) => fs.rmSync(kernel ? `${path}.lock` : claimsOf(path), { recursive: true });

    test("is ECOMPROMISED after fn, unless fn has an error of its own", async () => {
      const path = freshPath();
      const lost = { code: "ECOMPROMISED", path, message: /taken or removed/ };
      await assert.rejects(
        withLock(path, () => lose(path), { kernel }),
        lost,
      );
      assert.throws(() => withLockSync(path, () => lose(path), { kernel }), lost);
      await assert.rejects(
        withLock(path, () => lose(path) ?? assert.fail("mine"), { kernel }),
        { message: "mine" },
      );
    });

    test("makes release return false, and frees nobody else's", async (t) => {
      const path = freshPath();
      assert.equal(acquireLockSync(path, { kernel }).release(), true);
      const lock = await acquireLock(path, { kernel });
      lose(path);
      const hold = ({ api, path, kernel, tell, hear }) =>
        api.withLock(path, () => Promise.all([tell(), hear()]), { kernel });
      await inProcess(t, hold, { path, kernel }).next();
      assert.deepEqual([lock.release(), lock.release()], [false, false]);
      await assert.rejects(acquireLock(path, { kernel, timeoutMs: 0 }), TIMEOUT);
    });

    test("is a warning with failOpen, and at the end of a using block", () => {
      const [path, warnings] = [freshPath(), []];
      const options = { kernel, onWarning: ({ code }) => warnings.push(code) };
      assert.equal(
        withLockSync(path, () => lose(path) ?? "done", { ...options, failOpen: true }),
        "done",
      );
      const lock = acquireLockSync(path, options);
      lose(path);
      for (const _ of times(2)) lock[Symbol.dispose]();
      assert.deepEqual(warnings, ["ECOMPROMISED", "ECOMPROMISED"]);
    });

    test("is no error where the holder removed the whole folder", async () => {
      const path = freshPath();
      await withLock(path, () => fs.rmSync(dirname(path), { recursive: true }), { kernel });
      assert.equal(fs.existsSync(dirname(path)), false);
    });
  });
}

describe("waiting", { concurrency: true }, () => {
  test("a claim that cannot be asked goes after ten minutes, once it has been watched", async () => {
    const path = freshPath();
    const claim = age(foreignClaim(path, "exclusive"), 9 * 60_000);
    await assert.rejects(acquireLock(path), TIMEOUT);
    age(claim, 11 * 60_000);
    await assert.rejects(acquireLock(path, { timeoutMs: 0 }), TIMEOUT);
    await assert.rejects(acquireLock(path, { staleMs: Infinity }), TIMEOUT);
    await withLock(path, () => {}, { timeoutMs: 60_000 });
    assert.deepEqual(fs.readdirSync(dirname(path)), []);
  });

  for (const [name, call] of Object.entries({
    updateJson: (path) => updateJson(path, () => 1),
    appendLine: (path) => appendLine(path, "1"),
  })) {
    test(`${name} outlasts the lease of a holder that died unseen`, async () => {
      const path = freshPath();
      foreignClaim(path, "lease");
      await call(path);
      assert.equal(read(path), "1\n");
    });
  }

  test("the default timeout does not run while earlier calls make progress, and a given one does", async () => {
    const path = freshPath();
    const slow = times(30).map(() => withLock(path, () => sleep(100)));
    await assert.rejects(acquireLock(path, { timeoutMs: 2000 }), TIMEOUT);
    await Promise.all(slow);
  });

  test("calls that all wait for someone else time out together", async () => {
    const path = freshPath();
    foreignClaim(path, "exclusive");
    const outcomes = await Promise.allSettled(times(50).map(() => acquireLock(path)));
    for (const { reason } of outcomes)
      assert.match(reason.message, /^ELOCKTIMEOUT: no lock after \d{4,5} ms \(timeoutMs is 2000\)/);
  });

  test("a call inside its own lock still times out", async () => {
    const path = freshPath();
    await withLock(path, () => assert.rejects(acquireLock(path), { message: /not re-entrant/ }));
  });
});
