import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as hooks from "codex-pair-state/hooks";
import * as input from "codex-pair-state/input";
import { posixOnly, ROOT, read, SAVED_FORMS, tempDir, write } from "../support/files.js";

/** Starts a hook that has `readHookInput`. It has to end by itself, and no backend can load. */
function start(body, stdin = "pipe") {
  const source = `import { readHookInput } from ${JSON.stringify(import.meta.resolve("codex-pair-state/input"))};
    ${body}`;
  return spawn(process.execPath, ["--input-type=module", "--eval", source], {
    env: { ...process.env, CODEX_PAIR_BACKEND: "none-that-loads", CODEX_PAIR_DEBUG: "" },
    stdio: [stdin, "pipe", "pipe", "ipc"],
    timeout: 60_000,
  });
}

/** What a hook reads while `feed` has its input, and what it says on stderr. */
async function run(feed, options = { timeoutMs: 1e12 }, stdin = "pipe") {
  const hook = start(`console.log(JSON.stringify(await readHookInput(${JSON.stringify(options)})));`, stdin);
  hook.stdin?.on("error", () => {});
  const [printed, said, [code]] = await Promise.all([
    text(hook.stdout),
    text(hook.stderr),
    once(hook, "exit"),
    feed(hook.stdin),
  ]);
  assert.equal(code, 0, said);
  return { event: JSON.parse(printed), said };
}

async function readBy(...args) {
  const { event, said } = await run(...args);
  assert.equal(said, "");
  return event;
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

test("session_id is set from another agent's name for it, and never replaced", async () => {
  for (const [event, id] of [
    [{ sessionId: "copilot" }, "copilot"],
    [{ conversation_id: "cursor", session_id: null, sessionId: "" }, "cursor"],
    [{ conversation_id: "cursor", session_id: "own" }, "own"],
    [{ sessionId: 7 }, undefined],
  ]) {
    assert.equal((await readBy((pipe) => pipe.end(JSON.stringify(event)))).session_id, id);
  }
});

test("no input is null, in silence", async () => {
  for (const blank of ["", "\ufeff\r\n"]) assert.equal(await readBy((pipe) => pipe.end(blank)), null);
  assert.equal(await readBy(() => {}, undefined, "ignore"), null);
});

test("input that is broken, too large or too late is null, and one line names the cause", async () => {
  const ending = (input) => (pipe) => pipe.end(input);
  for (const [feed, options, cause] of [
    ...["[{}]", "null", '"text"'].map((input) => [ending(input), undefined, /not a JSON object/]),
    ...['{"torn":', "\0", "\x1b[2J\nx"].map((input) => [ending(input), undefined, /not valid JSON/]),
    [ending(Buffer.from("{}", "utf16le")), undefined, /not valid JSON/],
    [(pipe) => pipe.write('{"a":'), { timeoutMs: 50 }, /not whole after 50 ms/],
    [() => {}, { timeoutMs: 50 }, /not whole after 50 ms/],
    [(pipe) => pipe.write('{"a":1}'), { maxBytes: 6 }, /larger than 6 bytes/],
  ]) {
    const { event, said } = await run(feed, options);
    assert.equal(event, null);
    assert.match(said, cause);
    assert.match(said, /^codex-pair-state: [ -~]+\n$/);
  }
});

test("a second call gives null and says why, even while the pipe is open", async () => {
  const hook = start("console.log(await readHookInput(), await readHookInput({ timeoutMs: 1e12 }));");
  hook.stdin.write("{}\n");
  const [printed, said] = await Promise.all([text(hook.stdout), text(hook.stderr)]);
  assert.equal(printed, "{} null\n");
  assert.match(said, /read already/);
});

const sendNewline = (hook) => new Promise((resolve) => hook.stdin.on("error", resolve).write("\n", resolve));

test("a newline that comes while the hook is at work gives its writer no error", posixOnly, async () => {
  const hook = start(
    'process.on("message", () => process.disconnect()); process.send(await readHookInput());',
  );
  hook.stdin.write("{}");
  await once(hook, "message");
  assert.ifError(await sendNewline(hook));
  hook.send("done");
  assert.deepEqual(await once(hook, "exit"), [0, null]);
});

test("a hook that exits at once has waited for the newline", posixOnly, async () => {
  // Only short timers run, so the wait for the newline outlasts a parent that is slow to send it.
  const hook = start(`const later = setTimeout;
    globalThis.setTimeout = (step, ms) => ms < 100 ? later(step, ms) : void (ms < 1000 && process.send("waiting"));
    await readHookInput();
    process.exit(0);`);
  hook.stdin.write("{}");
  const exit = once(hook, "exit");
  assert.equal((await Promise.race([once(hook, "message"), exit]))[0], "waiting");
  assert.ifError(await sendNewline(hook));
  assert.deepEqual(await exit, [0, null]);
});

test("a wrong option does not break the hook", async () => {
  assert.deepEqual(await readBy((pipe) => pipe.end('{"a":1}'), { timeoutMs: "soon", maxBytes: 7 }), { a: 1 });
});

test("/hooks has all of /input, and a copy of /input has no backend", () => {
  assert.deepEqual(Object.keys(input), ["editedFiles", "readHookInput"]);
  for (const name of Object.keys(input)) assert.equal(typeof hooks[name], "function");
  const { entries } = JSON.parse(read(join(ROOT, "dist", "contents.json")));
  assert.deepEqual(
    entries.input.filter((name) => !/\.d\.[cm]?ts$|package\.json$/.test(name)),
    ["input.mjs", "input.cjs"],
  );
});
