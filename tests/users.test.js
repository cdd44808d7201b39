// Root and a folder's owner on the same files, as after `sudo`.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { resume, stateRoot } from "codex-pair-state";
import { acquireLockSync } from "codex-pair-state/lock";
import { filesIn, read, rootOnly, write } from "./support/files.js";
import { inProcess } from "./support/processes.js";

const OWNER = 65534;

function ownedDir(t) {
  const dir = fs.mkdtempSync("/tmp/codex-pair-state-test-");
  t.after(() => fs.rmSync(dir, { recursive: true }));
  fs.mkdirSync(stateRoot(dir), { recursive: true });
  for (const folder of [dir, join(dir, ".codex-pair"), stateRoot(dir)]) fs.chownSync(folder, OWNER, OWNER);
  return dir;
}

/** The backends load first, since the owner may not be able to read the checkout. */
const asOwner = (t, body, dir) =>
  inProcess(
    t,
    `(context) => {
      context.api.backendInfo();
      context.api.isTransientFsStderr("");
      process.seteuid(${OWNER});
      return (${body})(context);
    }`,
    { dir },
  );

describe("after sudo", rootOnly, () => {
  for (const [what, leftovers] of [
    ["an empty locks folder", []],
    ["a locks folder with a file in it", ["note"]],
  ]) {
    test(`the owner's hooks work with ${what} of root's`, async (t) => {
      const dir = ownedDir(t);
      const locks = join(stateRoot(dir), "locks");
      resume(dir);
      for (const name of leftovers) write(join(locks, name), "");
      const body = ({ api, dir }) => {
        api.addAck(dir, "h", { reason: "known" });
        return [
          api.tryAcquireInflightLock(dir, "a.ts", 1000).acquired,
          api.writeAutoPause(dir, { kind: "quota", reason: "limit" }),
          api.recordReviewFailure(dir, "x"),
          api.recordReviewFailure(dir, "x"),
        ];
      };
      assert.deepEqual(await asOwner(t, body, dir).result(), [true, true, 1, 2]);
      assert.equal(fs.statSync(locks).uid, leftovers.length === 0 ? OWNER : 0);
    });
  }

  test("the owner waits for root's lock, and then gets it", async (t) => {
    const dir = ownedDir(t);
    const lock = acquireLockSync(join(dir, "file"));
    const body = async ({ api, dir, tell }) => {
      await tell(await api.acquireLock(`${dir}/file`, { timeoutMs: 50 }).catch(({ message }) => message));
      return api.withLock(`${dir}/file`, ({ locked }) => locked, { timeoutMs: 60_000 });
    };
    const owner = asOwner(t, body, dir);
    assert.match(await owner.next(), new RegExp(`^ELOCKTIMEOUT.*held by pid ${process.pid}`));
    lock.release();
    assert.equal(await owner.result(), true);
  });

  test("what root left beside a file stops no write, and the lock says what to remove", async (t) => {
    const dir = ownedDir(t);
    for (const folder of [".file.claims", ".file.writes"]) write(join(dir, folder, "leftover"), "");
    fs.mkdirSync(join(dir, ".other.claims"));
    const body = async ({ api, dir }) => {
      await api.writeFileAtomic(`${dir}/file`, "new");
      await api.withLock(`${dir}/other`, () => {}, { timeoutMs: 0 });
      return api.acquireLock(`${dir}/file`, { timeoutMs: 20 }).catch(({ message }) => message);
    };
    assert.match(await asOwner(t, body, dir).result(), /\.file\.claims belongs to another user/);
    assert.equal(read(join(dir, "file")), "new");
    assert.deepEqual(filesIn(dir), [".file.claims/leftover", ".file.writes/leftover", "file"]);
  });
});
