import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { npmCommand } from "../../js/cli/npm.js";
import { ROOT, tempDir, write } from "../support/files.js";
import { BACKEND } from "../support/processes.js";

/** The suite runs once for each backend. These tests choose none, so each belongs to one of the runs. */
export const onNative = { skip: BACKEND !== "native" && "runs with the native backend" };
export const onWasm = { skip: BACKEND !== "wasm" && "runs with the WASM backend" };

/** A user's environment: nothing of the test run, or of the npm that started it. */
const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|CODEX_PAIR_|NODE_TEST_|NODE_PATH$)/i.test(name)),
);

/** Resolves to a program's stdout, or rejects with everything that it printed. */
async function run(command, args, { cwd, input, env } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: { ...USER_ENV, ...env } });
  running.child.stdin.end(input);
  const { stdout } = await running.catch((error) => {
    error.message += error.stdout;
    throw error;
  });
  return stdout;
}

export const node = (args, options) => run(process.execPath, args, options);

/** npm with an empty cache. It stays offline, unless a test has a registry of its own. */
export function npm(args, cwd, registry) {
  const source = registry ? [`--registry=${registry}`, "--noproxy=127.0.0.1"] : ["--offline"];
  const quiet = ["--no-audit", "--no-fund", "--no-update-notifier"];
  return run(...npmCommand([`--cache=${tempDir()}`, ...source, ...quiet, ...args]), { cwd });
}

/** The example plugin, in a folder outside the checkout. */
export function examplePlugin() {
  const plugin = tempDir();
  fs.cpSync(join(ROOT, "examples", "plugin"), plugin, { recursive: true });
  write(join(plugin, "package.json"), JSON.stringify({ name: "plugin", version: "1.0.0", private: true }));
  return plugin;
}

/** `backendInfo()`, as the plugin's hooks see it. */
export async function backendOf(plugin) {
  const source = `import { backendInfo } from "./lib/state.mjs"; console.log(JSON.stringify(backendInfo()));`;
  return JSON.parse(await node([write(join(plugin, "backend.mjs"), source)]));
}

/** Has the plugin's hook review a file, and checks that `command(args)` then shows that review. */
export async function assertReviews(plugin, command) {
  const project = tempDir();
  write(join(project, ".codex-pair", "context.md"), "A project.\n");
  const file = write(join(project, "edited.js"), "// FIXME: unfinished\n");
  const input = JSON.stringify({ cwd: project, tool_name: "Edit", tool_input: { file_path: file } });
  const answer = JSON.parse(await node([join(plugin, "hooks", "post-tool-use.mjs")], { input }));
  assert.match(answer.systemMessage, /HIGH leftover FIXME/);
  assert.match(await command(["status", "--dir", project]), /Last review .*edited\.js: 1 high/);
}

/** Compiles a strict consumer of every entry point, which it imports as `specifier(name)`. */
export async function assertCompiles(folder, specifier, compilerOptions) {
  const from = (name) => JSON.stringify(specifier(name));
  write(
    join(folder, "consumer.mts"),
    `import { readStatus, backendInfo } from ${from("state")};
    import { hashConcernBody } from ${from("pure")};
    import { writeFileAtomic } from ${from("fs")};
    import { acquireLockSync, withLock, type LockOptions } from ${from("lock")};
    import { isTestFile } from ${from("hooks")};

    const options: LockOptions = { timeoutMs: 10 };
    export const failures: number = await withLock("path", () => readStatus("dir").failures, options);
    export const backend: "native" | "wasm" = backendInfo().backend;
    export const written: boolean = await writeFileAtomic("path", hashConcernBody("body"));
    using lock = acquireLockSync("path");

    // @ts-expect-error
    readStatus(1);
    // @ts-expect-error
    export const hash: number = hashConcernBody("body");
    // @ts-expect-error
    writeFileAtomic("path", "text", { fsync: "no" });
    // @ts-expect-error
    lock.unlock();
    // @ts-expect-error
    isTestFile();`,
  );
  const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true };
  const config = {
    compilerOptions: { ...strict, target: "es2022", ...compilerOptions },
    files: ["consumer.mts"],
  };
  write(join(folder, "tsconfig.json"), JSON.stringify(config));
  await node([join(ROOT, "node_modules", "typescript", "bin", "tsc"), "--project", folder]);
}
