import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { npmCommand } from "../../js/cli/npm.js";
import { ENTRY_POINTS } from "../../scripts/lib/manifest.js";
import { tarballName } from "../../scripts/lib/pack.js";
import { hostPlatform } from "../../scripts/lib/rust.js";
import { ROOT, tempDir, write } from "../support/files.js";
import { BACKEND } from "../support/processes.js";

/** The suite runs once for each backend. These tests choose none, so each belongs to one of the runs. */
export const onNative = { skip: BACKEND !== "native" && "runs with the native backend" };
export const onWasm = { skip: BACKEND !== "wasm" && "runs with the WASM backend" };

/** A user's environment: nothing of the test run, or of the npm that started it. */
const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|CODEX_PAIR_|NODE_TEST_|NODE_PATH$)/i.test(name)),
  ),
  CLAUDE_PLUGIN_DATA: tempDir(),
};

/** Resolves to a program's stdout, or rejects with everything that it printed. */
export async function run(command, args, { cwd, input, env } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: { ...USER_ENV, ...env } });
  running.child.stdin.end(input);
  const { stdout } = await running.catch((error) => {
    error.message += error.stdout;
    throw error;
  });
  return stdout;
}

export const node = (args, options) => run(process.execPath, args, options);

/** A program's `status`, `stdout` and `stderr`, however it ends. */
export const outcome = (command, args, { cwd, env } = {}) =>
  spawnSync(command, args, { cwd, encoding: "utf8", env: { ...USER_ENV, ...env } });

export const HOST = hostPlatform();

/** How a user imports an entry point. */
export const specifierOf = (name) => (name === "state" ? "codex-pair-state" : `codex-pair-state/${name}`);

/** A plugin's folder, with the package and this machine's addon laid out as npm would. */
export function installed() {
  const plugin = tempDir();
  const copy = (from, to) =>
    fs.cpSync(join(ROOT, from), join(plugin, "node_modules", to), { recursive: true });
  for (const name of ["package.json", "LICENSE", "dist"]) copy(name, `codex-pair-state/${name}`);
  if (!process.env.WASM_ONLY) copy(`npm/${HOST}`, `@codex-pair-state/${HOST}`);
  write(join(plugin, "package.json"), '{ "name": "plugin", "version": "3.1.4" }');
  return plugin;
}

export const uninstall = (plugin) => fs.rmSync(join(plugin, "node_modules"), { recursive: true });

/** Serves `answer` until test `t` ends, and gives the origin. */
export async function serve(t, answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A registry that lists `manifests`, and has those of their tarballs that are in `folder`. */
export async function serveRegistry(t, manifests, folder) {
  const origin = await serve(t, ({ url }, response) => {
    const manifest = manifests.find(({ name }) => decodeURIComponent(url) === `/${name}`);
    const file = join(folder, basename(url));
    if (!manifest)
      return fs.existsSync(file) ? response.end(fs.readFileSync(file)) : response.writeHead(404).end();
    const { name, version } = manifest;
    const versions = { [version]: { ...manifest, dist: { tarball: `${origin}/${tarballName(manifest)}` } } };
    response.end(JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  });
  return origin;
}

/** The variables that point an npm that we do not start ourselves at `registry`. */
export const npmVariables = (registry) => ({
  npm_config_registry: registry,
  npm_config_noproxy: "127.0.0.1",
  npm_config_cache: tempDir(),
  npm_config_update_notifier: "false",
});

/** npm with an empty cache. It stays offline, unless a test has a registry of its own. */
export function npm(args, cwd, registry) {
  const source = registry ? [`--registry=${registry}`, "--noproxy=127.0.0.1"] : ["--offline"];
  const quiet = ["--no-audit", "--no-fund", "--no-update-notifier"];
  return run(...npmCommand([`--cache=${tempDir()}`, ...source, ...quiet, ...args]), { cwd });
}

/** The example plugin as a marketplace installs it: a copy of its folder. */
export function examplePlugin() {
  const plugin = join(tempDir(), "a plugin");
  fs.cpSync(join(ROOT, "examples", "plugin"), plugin, { recursive: true });
  return plugin;
}

/** The example plugin before it has the package. */
export function barePlugin() {
  const plugin = examplePlugin();
  for (const name of ["vendor", "lib/state.mjs", "lib/state.d.mts"])
    fs.rmSync(join(plugin, name), { recursive: true });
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

/** Compiles `files` in `folder` under the strictest settings. */
export async function compile(folder, files, compilerOptions) {
  const strict = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true };
  const config = { compilerOptions: { ...strict, target: "es2022", ...compilerOptions }, files };
  write(join(folder, "tsconfig.json"), JSON.stringify(config));
  await node([join(ROOT, "node_modules", "typescript", "bin", "tsc"), "--project", folder]);
}

export const NODE_TYPES = {
  lib: ["es2022"],
  types: ["node"],
  typeRoots: [join(ROOT, "node_modules", "@types")],
};

/** Compiles a consumer in each module format. They import an entry point as `specifier(name, extension)`. */
export async function assertCompiles(folder, specifier, compilerOptions) {
  const from = (name, extension = "mjs") => JSON.stringify(specifier(name, extension));
  write(
    join(folder, "consumer.cts"),
    `${ENTRY_POINTS.map((name) => `import ${name} = require(${from(name, "cjs")});`).join("\n")}
    export const paused: boolean = state.isPaused("dir");
    // @ts-expect-error
    fs.writeFileAtomic(1);`,
  );
  write(
    join(folder, "consumer.mts"),
    `import { readStatus, backendInfo, clearAutoPause, readPauseInfo } from ${from("state")};
    import { hashConcernBody } from ${from("pure")};
    import { writeFileAtomic } from ${from("fs")};
    import { acquireLockSync, withLock, type LockOptions } from ${from("lock")};
    import { isTestFile } from ${from("hooks")};
    import { openStore } from ${from("store")};

    const options: LockOptions = { timeoutMs: 10 };
    export const failures: number = await withLock("path", () => readStatus("dir").failures, options);
    export const backend: "native" | "wasm" = backendInfo().backend;
    export const written: boolean = await writeFileAtomic("path", hashConcernBody("body"));
    const pauseInfo = readPauseInfo("dir");
    export const at: string | undefined = pauseInfo?.at;
    export const reason: string | undefined = pauseInfo?.reason;
    clearAutoPause("dir", pauseInfo);
    if (pauseInfo) clearAutoPause("dir", { kind: pauseInfo.kind, at: pauseInfo.at });
    using lock = acquireLockSync("path");
    const store = openStore<{ edits: number; todo: string[] }>("name");
    export const edits: number = store.update("edits", (count = 0) => count + 1);
    export const todo: string[] = store.update("todo", (list) => void list?.pop()) ?? store.drain("todo");

    // @ts-expect-error
    readStatus(1);
    // @ts-expect-error
    export const hash: number = hashConcernBody("body");
    // @ts-expect-error
    writeFileAtomic("path", "text", { fsync: "no" });
    // @ts-expect-error
    lock.unlock();
    // @ts-expect-error
    store.push("todo", 1);
    // @ts-expect-error
    store.get("other");
    // @ts-expect-error
    openStore("name").get("untyped").length;
    // @ts-expect-error
    isTestFile();`,
  );
  await compile(folder, ["consumer.mts", "consumer.cts"], compilerOptions);
}
