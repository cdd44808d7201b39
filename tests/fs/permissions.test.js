// A rewritten file keeps its permissions, and where it cannot, nobody gains a right.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { appendLog, logPath } from "codex-pair-state";
import * as files from "codex-pair-state/fs";
import { modeOf, read, rootOnly, tempDir, write } from "../support/files.js";
import { PERMISSION_MODEL } from "../support/places.js";
import { inProcess } from "../support/processes.js";

const setAcl = (path, ...args) => spawnSync("setfacl", [...args, path]).status === 0;
const aclOf = (path) => execFileSync("getfacl", ["-cnp", path], { encoding: "utf8" });

/** A file that one other user may read and write, and its group may not. */
function privateFile(path = join(tempDir(), "file"), content = "0\n") {
  fs.chmodSync(write(path, content), 0o600);
  return setAcl(path, "-m", "u:61001:rw") && path;
}

test("a read-only file is replaced, and stays read-only", async () => {
  const path = write(join(tempDir(), "file"), "0");
  fs.chmodSync(path, 0o444);
  await files.writeFileAtomic(path, "1");
  await files.updateJson(path, (count) => count + 1);
  assert.deepEqual([read(path), modeOf(path), fs.readdirSync(dirname(path))], ["2", 0o444, ["file"]]);
});

describe("an ACL", { skip: !privateFile() && "needs setfacl" }, () => {
  for (const [name, rewrite] of Object.entries({
    writeFileAtomic: (path) => files.writeFileAtomic(path, "1\n"),
    updateJsonSync: (path) => files.updateJsonSync(path, () => 1),
    appendLine: (path) => files.appendLine(path, "1", { maxBytes: 2 }),
  })) {
    test(`is kept by ${name}`, async () => {
      const path = privateFile();
      const before = aclOf(path);
      await rewrite(path);
      assert.deepEqual([read(path), aclOf(path)], ["1\n", before]);
      assert.match(before, /^group::---/m);
    });
  }

  test("is kept by a rotation of the log", async () => {
    const dir = tempDir();
    const path = privateFile(logPath(dir), `${JSON.stringify({ pad: "x".repeat(2000) })}\n`.repeat(1100));
    const before = aclOf(path);
    await appendLog(dir, {});
    assert.deepEqual([read(path).split("\n").length, aclOf(path)], [1001, before]);
  });

  test("is kept on a file that its owner may only read", async () => {
    const path = privateFile();
    setAcl(path, "-m", "u::r");
    const before = aclOf(path);
    await files.writeFileAtomic(path, "1");
    assert.equal(aclOf(path), before);
  });

  test("of the folder is not forced on a private file that had none", async () => {
    const path = write(join(tempDir(), "file"), "0");
    fs.chmodSync(path, 0o640);
    setAcl(dirname(path), "-d", "-m", "u:61001:rw");
    const before = aclOf(path);
    await files.writeFileAtomic(path, "1");
    assert.equal(aclOf(path), before);
  });

  test(
    "that a sandbox keeps WASM from copying leaves the group without rights",
    PERMISSION_MODEL,
    async (t) => {
      const path = privateFile();
      const body = async ({ api, path }) => {
        await api.writeFileAtomic(path, "1");
        const mode = fs.statSync(path).mode & 0o777;
        fs.chmodSync(path, 0o660);
        api.writeFileAtomicSync(path, "2");
        return mode;
      };
      const first = await inProcess(t, body, { path }, PERMISSION_MODEL).result();
      assert.deepEqual([read(path), first, modeOf(path)], ["2", 0o600, 0o600]);
    },
  );
});

describe("a writer who is not root", rootOnly, () => {
  const USER = 61001;

  /** The mode of a file of `uid` and `gid` after USER, who is in no other group, has rewritten it. */
  async function modeAfter(t, [uid, gid, mode], options) {
    const dir = fs.mkdtempSync("/tmp/codex-pair-state-test-");
    t.after(() => fs.rmSync(dir, { recursive: true }));
    const path = write(join(dir, "file"), "old");
    fs.chownSync(dir, USER, USER);
    fs.chownSync(path, uid, gid);
    fs.chmodSync(path, mode);
    const body = ({ api, path, user, options }) => {
      // The backend loads first, since that user may not be able to read the checkout.
      api.isTransientFsStderr("");
      process.setgroups([]);
      process.setgid(user);
      process.setuid(user);
      return api.writeFileAtomic(path, "new", options);
    };
    await inProcess(t, body, { path, user: USER, options }).result();
    assert.equal(read(path), "new");
    return modeOf(path);
  }

  test("keeps setuid and setgid, or sets them", async (t) => {
    assert.equal(await modeAfter(t, [USER, USER, 0o6775]), 0o6775);
    assert.equal(await modeAfter(t, [USER, USER, 0o644], { mode: 0o2750 }), 0o2750);
  });

  test("gives its own group no right of a group that it cannot keep, unless the mode is given", async (t) => {
    assert.equal(await modeAfter(t, [USER, 61002, 0o660]), 0o600);
    assert.equal(await modeAfter(t, [61002, 61002, 0o6775]), 0o755);
    assert.equal(await modeAfter(t, [USER, 61002, 0o600], { mode: 0o660 }), 0o660);
  });
});
