// Locks where the runtime or the system misbehaves.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { appendLine } from "codex-pair-state/fs";
import { linuxOnly, read, sha256, tempDir, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const ON_WASM = { env: { CODEX_PAIR_BACKEND: "wasm" } };

test("a call that panics on WASM frees its lease while its process lives on", async (t) => {
  const dir = tempDir();
  const body = async ({ api, fs, dir, tell, hear }) => {
    const { writeSync } = fs;
    const store = api.openStore("name", { dir });
    // Rust panics at an answer of the wrong type.
    fs.writeSync = (file, bytes, ...rest) =>
      Buffer.from(bytes).includes("boom") ? null : writeSync(file, bytes, ...rest);
    const calls = [
      async () => api.appendLineSync(`${dir}/file`, "boom"),
      async () => store.set("key", "boom"),
      async () => store.update("key", () => "boom"),
    ];
    const messages = [];
    for (const call of calls) await call().catch(({ message }) => messages.push(message));
    store.set("key", "fine");
    await tell(messages);
    await hear();
  };
  const messages = await inProcess(t, body, { dir }, ON_WASM).next();
  assert.deepEqual(
    messages.map((message) => /hit a bug of its own in (\w+)/.exec(message)?.[1]),
    ["append_line", "store_set", "store_commit"],
  );
  assert.equal(await appendLine(join(dir, "file"), "next", { timeoutMs: 0 }), true);
});

test("a folder that fails to close fails no call", {
  skip: spawnSync("strace", ["-o", "/dev/null", "true"]).status !== 0 && "needs strace",
}, async (t) => {
  const dir = tempDir();
  const [trace, claims] = [join(dir, "trace"), join(dir, ".file.claims")];
  const wrapper = [
    "strace",
    "-f",
    "-o",
    trace,
    "-P",
    claims,
    "-e",
    "trace=close",
    "-e",
    "inject=close:error=EIO",
  ];
  const body = ({ api, dir }) => api.appendLine(`${dir}/file`, "line");
  assert.equal(await inProcess(t, body, { dir }, { wrapper }).result(), true);
  assert.match(read(trace), /INJECTED/);
});

test("a runtime that ignores the flags of a witness takes no live holder for dead", linuxOnly, async (t) => {
  const dir = tempDir();
  const host = sha256(hostname()).slice(0, 8);
  write(
    join(dir, ".file.claims", `exclusive.1.${host}-00000000-00000000.${process.pid}.0.1.00000001`),
    "darwin",
  );
  // Linux ignores the flags that lock a file on macOS.
  const flags = [
    "--import",
    'data:text/javascript,Object.defineProperty(process,"platform",{value:"darwin"})',
  ];
  const body = ({ api, dir }) =>
    api.acquireLock(`${dir}/file`, { timeoutMs: 0 }).catch(({ message }) => message);
  assert.match(await inProcess(t, body, { dir }, { ...ON_WASM, flags }).result(), /a process has that pid/);
});

test("a thread's second write outlasts a long burst, as its first does", async () => {
  const dir = tempDir();
  // Holders on another machine hand the lock on without a gap, for longer than the default timeout.
  const claim = (n) => join(dir, ".log.claims", `lease.${n}.11111111-22222222-33333333.1.0.1.00000001`);
  write(claim(1), "");
  const written = Promise.all(["a", "b"].map((line) => appendLine(join(dir, "log"), line)));
  let holder = 1;
  for (const end = Date.now() + 11_000; Date.now() < end; ) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    write(claim(++holder), "");
    fs.rmSync(claim(holder - 1));
  }
  assert.ok(!fs.existsSync(join(dir, "log")));
  fs.rmSync(claim(holder));
  assert.deepEqual([await written, read(join(dir, "log"))], [[true, true], "a\nb\n"]);
});
