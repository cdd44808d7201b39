// Writes in sandboxes, on odd mounts and on a busy host.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sweepDir, updateJson, writeFileAtomic } from "codex-pair-state/fs";
import { filesIn, fileWith, linuxOnly, posixOnly, read, tempDir, write } from "../support/files.js";
import { bindMount, NO_MOVES, PERMISSION_MODEL, readOnlyMount } from "../support/places.js";
import { BACKEND, inProcess, inThread } from "../support/processes.js";

test("a queued write stores the bytes of the moment of its call", async () => {
  const [path, bytes] = [fileWith(""), Buffer.from("AAAA")];
  const writes = [writeFileAtomic(path, "first"), writeFileAtomic(path, bytes)];
  bytes.fill("B");
  await Promise.all(writes);
  assert.equal(read(path), "AAAA");
});

test("where nothing may move between folders, writes are still atomic and counted", NO_MOVES, async (t) => {
  const path = fileWith("0");
  const dir = join(path, "..");
  const before = fs.statSync(path).ino;
  const body = async ({ api, dir, path }) => {
    await api.updateJson(path, (count) => count + 1);
    api.recordReviewFailure(dir, "x");
    api.addAck(dir, "h", { reason: "r" });
    return [api.readFailureCount(dir), api.tryAcquireInflightLock(dir, "a.ts", 1000).acquired];
  };
  assert.deepEqual(await inProcess(t, body, { dir, path }, NO_MOVES).result(), [1, true]);
  assert.deepEqual([read(path), fs.statSync(path).ino === before], ["1", false]);
  assert.deepEqual(
    filesIn(dir).filter((name) => !/^file$|\.json$|\/inflight\/\w{16}$/.test(name)),
    [],
  );
});

test("a file that is a mount point is written in place, and says so", async (t) => {
  const [source, path] = [fileWith("old"), fileWith("")];
  const { wrapper, skip } = bindMount(source, path);
  if (skip) return t.skip(skip);
  const body = ({ api, path }) => api.writeFileAtomic(path, "new");
  const child = inProcess(t, body, { path }, { wrapper, env: { CODEX_PAIR_DEBUG: "1" } });
  assert.deepEqual([await child.result(), read(source)], [true, "new"]);
  assert.match(child.output.stderr, /in place/);
});

test("an update that changes nothing needs no writable folder", async (t) => {
  const path = fileWith('{"n":1}');
  const { wrapper, skip } = readOnlyMount(join(path, ".."));
  if (skip) return t.skip(skip);
  const body = async ({ api, path }) => [
    await api.updateJson(path, () => ({ n: 1 })),
    await api.updateJson(path, () => ({ n: 2 })).catch(({ code }) => code),
  ];
  assert.deepEqual(await inProcess(t, body, { path }, { wrapper }).result(), [{ n: 1 }, "EROFS"]);
});

test("Node's permission model, which refuses a flush, fails no write", PERMISSION_MODEL, async (t) => {
  const path = fileWith("0");
  const body = ({ api, path }) => api.updateJson(path, (count) => count + 1);
  await inProcess(t, body, { path }, PERMISSION_MODEL).result();
  assert.equal(read(path), "1");
});

test("the addon keeps a replaced file's ACL and extended attributes", async (t) => {
  const path = fileWith("0");
  const setUp = [
    ["setfacl", "-m", "u:61001:r,g::-", path],
    ["setfattr", "-n", "user.origin", "-v", "test", path],
  ];
  if (BACKEND !== "native") return t.skip("needs the addon");
  if (!setUp.every(([command, ...args]) => spawnSync(command, args).status === 0))
    return t.skip("needs setfacl and setfattr");
  const attributes = () =>
    execFileSync("getfattr", ["--absolute-names", "-d", "-m-", path], { encoding: "utf8" });
  const before = attributes();
  await updateJson(path, () => 1);
  assert.deepEqual([attributes(), before.includes("posix_acl_access")], [before, true]);
});

test("a thousand calls at once need few descriptors", posixOnly, async (t) => {
  const body = async ({ api, fs, dir }) => {
    await Promise.all(Array.from({ length: 1000 }, (_, id) => api.updateRepetitions(dir, `f${id}`, ["h"])));
    return fs.readdirSync(api.repetitionsShardsRoot(dir)).length;
  };
  const wrapper = ["sh", "-c", 'ulimit -n 128 && exec "$0" "$@"'];
  assert.equal(await inProcess(t, body, { dir: tempDir() }, { wrapper }).result(), 1000);
});

test("a worker that exits after a rotation leaves no descriptor open", linuxOnly, async (t) => {
  const path = fileWith("line\n".repeat(100_000));
  const body = ({ api, path }) => {
    api.appendLineSync(path, "last", { maxBytes: 1000 });
    process.exit();
  };
  await assert.rejects(inThread(t, body, { path }).result(), /ended without a message/);
  const isOpen = () =>
    fs.readdirSync("/proc/self/fd").some((fd) => {
      try {
        return fs.readlinkSync(`/proc/self/fd/${fd}`) === `${path} (deleted)`;
      } catch {
        return false;
      }
    });
  // The addon closes the replaced file on a thread of its own. A leak would stay however long we wait.
  for (let tries = 0; tries < 500 && isOpen(); tries++)
    await new Promise((resolve) => setTimeout(resolve, 10));
  assert.deepEqual([read(path).endsWith("last\n"), isOpen()], [true, false]);
});

test("a name that is not UTF-8 is never taken for another", linuxOnly, async () => {
  const dir = tempDir();
  const odd = Buffer.concat([Buffer.from(`${dir}/`), Buffer.of(0xff)]);
  const lookalike = write(`${dir}/\ufffd`, "new");
  fs.writeFileSync(odd, "old");
  fs.utimesSync(odd, 1, 1);
  fs.symlinkSync(odd, join(dir, "link"));
  await assert.rejects(writeFileAtomic(join(dir, "link"), "x"), { code: "EILSEQ" });
  await sweepDir(dir, { maxFiles: 1 });
  assert.deepEqual([read(odd), read(lookalike)], ["old", "new"]);
});

test("helpers that carry on do so once the current folder is deleted", posixOnly, async (t) => {
  const body = async ({ api, fs, dir }) => {
    process.chdir(dir);
    fs.rmdirSync(dir);
    return [
      api.isTestFile("a.test.js"),
      api.countUserLines("t.jsonl"),
      api.readGuardState("g.json"),
      api.writeGuardState("g.json", {}),
      api.readPauseInfo("."),
      await api.appendLog(".", {}).then(() => "resolved"),
      await api.writeFileAtomic("x", "", { failOpen: true }),
      await api.appendLine("x", "", { failOpen: true }),
      await api.withLock("x", ({ locked }) => locked, { failOpen: true }),
    ];
  };
  const data = { dir: tempDir() };
  assert.deepEqual(await inProcess(t, body, data).result(), [
    true,
    0,
    {},
    false,
    null,
    "resolved",
    false,
    false,
    false,
  ]);
});
