// The store where its options are missing or its folder is unusable.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listSessions, openStore } from "codex-pair-state/store";
import { age, filesIn, posixOnly, rootOnly, tempDir, times, write } from "../support/files.js";

const DAY = 86_400_000;
const HINT = /option dir or set (XDG_STATE_HOME|LOCALAPPDATA)/;

/** Runs `body(openStore)` in a process with these variables, and gives its result or its error's message. */
function run(body, env, cwd = tempDir()) {
  const source = `import { openStore } from ${JSON.stringify(import.meta.resolve("codex-pair-state/store"))};
    import fs from "node:fs";
    let result;
    try { result = (${body})(openStore); } catch (error) { result = error.message; }
    console.log(JSON.stringify(result ?? null));`;
  const { stdout, stderr } = spawnSync(process.execPath, ["--input-type=module", "--eval", source], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, XDG_STATE_HOME: "", CODEX_PAIR_DEBUG: "", ...env },
  });
  return { result: JSON.parse(stdout), stderr };
}
const once = (openStore) => openStore("mine").once("k");
const stateIn = (dir) => ({ XDG_STATE_HOME: dir, LOCALAPPDATA: dir });

test("a scope that is asked for without a value is never the user's", () => {
  for (const [options, message] of [
    [{ sessionId: undefined }, /^sessionId/],
    [{ sessionId: "", failOpen: true }, /^sessionId/],
    [{ sessionId: "s", projectDir: undefined }, /^projectDir/],
    [{ projectDir: "" }, /^projectDir/],
    [{ session_id: "s" }, /sessionId.*session_id/],
    [{ failOpen: "yes" }, /^failOpen/],
  ]) {
    assert.throws(() => openStore("mine", options), { name: "TypeError", message });
  }
  assert.doesNotThrow(() => openStore("mine", { dir: undefined, ttlMs: undefined, timeoutMs: undefined }));
});

test("a home folder that is not absolute is an error, and nothing lands in the project", posixOnly, () => {
  const project = tempDir();
  for (const HOME of ["", ".", "~"]) {
    assert.match(run(once, { HOME }, project).result, HINT);
    assert.equal(run(once, { HOME, ...stateIn(tempDir()) }, project).result, true);
  }
  assert.deepEqual(fs.readdirSync(project), []);
});

test("an error about the default folder says how to choose another", () => {
  const file = write(join(tempDir(), "file"), "");
  assert.match(run(once, stateIn(file)).result, HINT);
  assert.throws(
    () => openStore("mine", { dir: file }).once("k"),
    (error) => !HINT.test(error.message),
  );
});

test("root gives the folders that it makes in a home to that home's owner, and no others", rootOnly, () => {
  const USER = 61_234;
  const ownersAfter = (prepare, env = () => ({})) => {
    const HOME = tempDir();
    fs.chownSync(HOME, USER, USER);
    prepare(join(HOME, ".local"));
    assert.equal(run(once, { HOME, ...env(HOME) }).result, true);
    const stats = [".local", ".local/state"].map((name) => fs.statSync(join(HOME, name)));
    return stats.flatMap(({ uid, gid }) => [uid, gid]);
  };
  const nothing = () => {};
  assert.deepEqual(ownersAfter(nothing), [USER, USER, USER, USER]);
  assert.deepEqual(
    ownersAfter(nothing, (home) => stateIn(`${home}/.local/state`)),
    [USER, USER, USER, USER],
  );
  assert.deepEqual(ownersAfter(fs.mkdirSync), [0, 0, 0, 0]);
  assert.deepEqual(
    ownersAfter((local) => fs.symlinkSync(tempDir(), local)),
    [0, 0, 0, 0],
  );
});

test("with failOpen an unusable store is an empty one that forgets, and says so once", () => {
  function everything(openStore) {
    const store = openStore("My store", { sessionId: "s", failOpen: true });
    store.set("k", 1);
    store.push("q", 1);
    store.clear();
    return [
      store.update("n", (n = 0) => n + 1),
      store.update("list", (list) => void list.push(2), { initial: [1] }),
      openStore("My store", { failOpen: true }).once("o") && store.once("o") && store.once("o"),
      [store.get("k") ?? "absent", store.drain("q"), store.delete("k"), store.keys()],
    ];
  }
  const unusable = [
    stateIn(write(join(tempDir(), "file"), "")),
    { ...stateIn(tempDir()), CODEX_PAIR_BACKEND: "none-that-loads" },
    ...(process.platform === "win32" ? [] : [{ HOME: "" }]),
  ];
  for (const env of unusable) {
    const { result, stderr } = run(everything, env);
    assert.deepEqual(result, [1, [1, 2], true, ["absent", [], false, []]]);
    assert.match(
      stderr,
      /^codex-pair-state: (going on without the store "My store": |CODEX_PAIR_BACKEND).+\n$/,
    );
  }
});

test("with failOpen a callback runs once, and its errors and wrong arguments still throw", posixOnly, () => {
  function loseLock(openStore) {
    let calls = 0;
    const result = openStore("mine", { failOpen: true }).update("n", () => {
      fs.rmSync(`${process.env.XDG_STATE_HOME}/mine`, { recursive: true });
      return ++calls;
    });
    return [result, calls];
  }
  const { result, stderr } = run(loseLock, stateIn(tempDir()));
  assert.deepEqual(result, [1, 1]);
  assert.match(stderr, /ECOMPROMISED/);

  const store = openStore("mine", { dir: tempDir(), failOpen: true });
  store.set("n", 1);
  assert.throws(() => store.update("n", () => assert.fail("mine")), { message: "mine" });
  for (const wrong of [() => store.set("n", Number.NaN), () => store.push("n", 1), () => store.get(1)])
    assert.throws(wrong, TypeError);
  assert.equal(store.get("n"), 1);
});

test("once keeps its key for everyMs, unless the caller gave ttlMs", () => {
  const everyMs = 30 * DAY;
  const after = (days, options) => {
    const dir = tempDir();
    const store = openStore("mine", { dir, sessionId: "s", ...options });
    store.once("k", { everyMs });
    for (const file of filesIn(dir)) age(join(dir, file), days * DAY);
    // A new scope sweeps the others.
    openStore("mine", { dir }).set("other", 1);
    return [store.keys(), store.once("k", { everyMs })];
  };
  assert.deepEqual(after(29), [["k"], false]);
  assert.deepEqual(after(31), [[], true]);
  assert.deepEqual(after(8, { ttlMs: 7 * DAY }), [[], true]);
});

test("in a large store, new sessions remove every expired one, and follow no link", posixOnly, () => {
  const dir = tempDir();
  const scopes = join(dir, "mine", "store-v1");
  const expiredKey = (folder) => age(write(join(folder, "key-k.jsonl"), '{"v":1,"ttlMs":1000}\n1\n'), DAY);
  for (const id of times(200)) expiredKey(join(scopes, `session-old-${id}`));
  const start = (id) => openStore("mine", { dir, sessionId: `new-${id}` }).set("k", 1);
  start(0);
  const outside = expiredKey(tempDir());
  fs.symlinkSync(join(outside, ".."), join(scopes, "session-link"));
  fs.appendFileSync(join(scopes, "unswept"), `\nsession-link\nsession-x/../../..\n${"\0".repeat(3000)}`);
  for (const id of times(32)) start(id + 1);
  assert.deepEqual(
    fs.readdirSync(scopes).filter((name) => !name.startsWith("session-new-")),
    ["session-link"],
  );
  assert.deepEqual([listSessions("mine", { dir }).length, fs.existsSync(outside)], [33, true]);
});
