import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SAVED_FORMS, tempDir, write } from "../support/files.js";

/** What a hook reads while `feed` has its input. The hook has to end by itself, and no backend can load. */
async function readBy(feed, options, stdin = "pipe") {
  const source = `import { readHookInput } from ${JSON.stringify(import.meta.resolve("codex-pair-state/hooks"))};
    console.log(JSON.stringify(await readHookInput(${JSON.stringify(options ?? { timeoutMs: 1e12 })})));`;
  const hook = spawn(process.execPath, ["--input-type=module", "--eval", source], {
    env: { ...process.env, CODEX_PAIR_BACKEND: "none-that-loads" },
    stdio: [stdin, "pipe", "inherit"],
    timeout: 60_000,
  });
  hook.stdin?.on("error", () => {});
  const [printed, [code]] = await Promise.all([text(hook.stdout), once(hook, "exit"), feed(hook.stdin)]);
  assert.equal(code, 0);
  return JSON.parse(printed);
}

const EVENT = { session_id: "上 }" };

test("it reads an object from a pipe or a file, however it was encoded", async () => {
  for (const form of Object.values(SAVED_FORMS)) {
    assert.deepEqual(await readBy((pipe) => pipe.end(form(`${JSON.stringify(EVENT)}\n`))), EVENT);
  }
  const file = fs.openSync(write(join(tempDir(), "event"), JSON.stringify(EVENT)));
  assert.deepEqual(await readBy(() => {}, undefined, file), EVENT);
  fs.closeSync(file);
});

test("a whole object counts while the pipe stays open, in however many pieces it came", async () => {
  const large = { text: "}".repeat(5 << 20) };
  assert.deepEqual(await readBy((pipe) => pipe.write(JSON.stringify(large))), large);
  const byBytes = async (pipe) => {
    for (const byte of Buffer.from(JSON.stringify(EVENT))) await sleep(15, pipe.write(Buffer.of(byte)));
  };
  assert.deepEqual(await readBy(byBytes), EVENT);
});

test("anything else is null", async () => {
  for (const input of ["", "[{}]", "null", '"text"', '{"torn":', "\0"]) {
    assert.equal(await readBy((pipe) => pipe.end(input)), null, input);
  }
  assert.equal(await readBy(() => {}, undefined, "ignore"), null);
  assert.equal(await readBy((pipe) => pipe.write('{"a":'), { timeoutMs: 50 }), null);
  assert.equal(await readBy((pipe) => pipe.write('{"a":1}'), { maxBytes: 6 }), null);
});

test("a wrong option does not break the hook", async () => {
  assert.deepEqual(await readBy((pipe) => pipe.end('{"a":1}'), { timeoutMs: "soon", maxBytes: 7 }), { a: 1 });
});
