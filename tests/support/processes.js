import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { ROOT, tempDir, times, write } from "./files.js";

export const BACKEND = process.env.CODEX_PAIR_BACKEND ?? "native";

/** The backends that can run here. A platform without an addon sets WASM_ONLY. */
export const BACKENDS = process.env.WASM_ONLY ? ["wasm"] : ["native", "wasm"];

const entry = (name) => JSON.stringify(pathToFileURL(join(ROOT, "dist", `${name}.mjs`)).href);

/**
 * A module that runs `body({ api, fs, tell, hear, ...data })`, where `api` has every export of the root entry,
 * `/fs`, `/lock`, `/store` and `/hooks`. The body is sent as text, so it can use no outer variable.
 */
const script = (body, data, setUp, finish) =>
  write(
    join(tempDir(), "body.mjs"),
    `import fs from "node:fs";
    import * as state from ${entry("state")};
    import * as files from ${entry("fs")};
    import * as locks from ${entry("lock")};
    import * as store from ${entry("store")};
    import * as hooks from ${entry("hooks")};
    ${setUp}
    const hear = () => new Promise((resolve) => port.once("message", resolve));
    await tell(await (${body})({ api: { ...state, ...files, ...locks, ...store, ...hooks }, fs, tell, hear, ...${JSON.stringify(data)} }));
    ${finish}`,
  );

/** Messages from a child in order. Once it has ended, the next one is an error. */
function mailbox(child, ended) {
  const arrived = [];
  child.on("message", ({ value }) => arrived.push(value));
  return async () => {
    const late =
      arrived.length === 0 && (await Promise.race([once(child, "message").then(() => null), ended]));
    if (arrived.length === 0) throw new Error(`the child ended without a message: ${late}`);
    return arrived.shift();
  };
}

/** Runs `body` in a process of its own, which is killed when test `t` ends. `wrapper` goes before `node`. */
export function inProcess(t, body, data = {}, { env, wrapper = [], flags = [] } = {}) {
  const setUp = `const port = process;
    const tell = (value) => new Promise((sent) => process.send({ value }, sent));`;
  const [command, ...args] = [
    ...wrapper,
    process.execPath,
    ...flags,
    script(body, data, setUp, "process.exit(0);"),
  ];
  const child = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
  const ended = once(child, "close").then(() => output.stderr);
  const kill = () => child.kill("SIGKILL") && ended;
  t.after(kill);
  const next = mailbox(child, ended);
  return {
    pid: child.pid,
    output,
    ended,
    next,
    kill,
    send: (value = true) => child.send(value),
    // Deno's `child.kill` sends only the first signal.
    signal: (name) => process.kill(child.pid, name),
    result: () => next().finally(() => ended),
  };
}

/** Runs `body` in a worker thread, which is terminated when test `t` ends. */
export function inThread(t, body, data = {}) {
  const setUp = `import { parentPort as port } from "node:worker_threads";
    const tell = (value) => port.postMessage({ value });`;
  const worker = new Worker(script(body, data, setUp, ""));
  const ended = once(worker, "exit").then(String, String);
  t.after(() => worker.terminate());
  const next = mailbox(worker, ended);
  return {
    next,
    result: next,
    send: (value = true) => worker.postMessage(value),
    kill: () => worker.terminate(),
  };
}

/** Runs `body` in processes of alternating backends. Each calls `tell()` and `hear()`, and then all go at once. */
export async function race(t, count, body, data, env) {
  const racers = times(count).map((id) =>
    inProcess(
      t,
      body,
      { ...data, id },
      { env: { CODEX_PAIR_BACKEND: BACKENDS[id % BACKENDS.length], ...env } },
    ),
  );
  await Promise.all(racers.map((racer) => racer.next()));
  for (const racer of racers) racer.send();
  return Promise.all(racers.map((racer) => racer.result()));
}
