import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listSessions, openStore } from "codex-pair-state/store";
import { age, filesIn, read, tempDir, write } from "../support/files.js";

const DAY = 86_400_000;
const TEXTS = ["plain", "toolCount", "/src/Ä.ts", "nul", "\ud83d", "a+b", "/long".repeat(400)].sort();

const pathsIn = (dir, ending) =>
  filesIn(dir).flatMap((name) => (name.endsWith(ending) ? join(dir, name) : []));

test("keys gives the live keys of one scope as they were given, whichever method wrote them", () => {
  const dir = tempDir();
  const writers = [
    (store, key) => store.set(key, null),
    (store, key) => store.update(key, () => 1),
    (store, key) => store.once(key),
    (store, key) => ["x".repeat(5000), 2].map((item) => store.push(key, item)),
  ];
  for (const [index, writer] of writers.entries()) {
    const store = openStore("mine", { dir, sessionId: `s${index}` });
    assert.deepEqual(store.keys(), []);
    for (const key of ["", ...TEXTS]) writer(store, key);
    assert.deepEqual(store.keys(), ["", ...TEXTS]);
  }
  assert.deepEqual(openStore("mine", { dir }).keys(), []);
});

test("a key that is expired, damaged, removed or only locked is not listed", () => {
  const dir = tempDir();
  const store = openStore("mine", { dir, ttlMs: DAY });
  for (const key of ["Expired", "Damaged", "Deleted", "Drained", "Live"]) store.push(key, 1);
  const fileOf = (hint) => pathsIn(dir, ".jsonl").find((path) => path.includes(`key-${hint}+`));
  store.delete("Deleted");
  store.drain("Drained");
  write(fileOf("damaged"), "{");
  age(fileOf("expired"), 2 * DAY);
  store.update("locked", (_) => assert.deepEqual(store.keys(), ["Live"]));
});

test("a hashed key or id without its file of names appears after its next write", () => {
  const dir = tempDir();
  const store = openStore("mine", { dir, sessionId: "A 1" });
  const listed = () => [store.keys(), listSessions("mine", { dir })];
  store.set("Key", 1);
  const [names] = pathsIn(dir, ".names");
  assert.equal(read(names), '{"key":"Key","session":"A 1"}\n');
  for (const spoil of [fs.rmSync, (path) => write(path, ""), (path) => write(path, '{"key":"other"}')]) {
    spoil(names);
    assert.deepEqual([listed(), store.get("Key")], [[[], []], 1]);
    store.set("Key", 1);
    assert.deepEqual(listed(), [["Key"], ["A 1"]]);
  }
});

test("a key's name goes with the key, and never into its header", () => {
  const dir = tempDir();
  const store = openStore("mine", { dir });
  for (const remove of [store.delete, store.drain, () => store.clear()]) {
    store.push(TEXTS[0], 1);
    assert.deepEqual(pathsIn(dir, ".jsonl").map(read), ['{"v":1}\n[1]\n']);
    remove(TEXTS[0]);
    assert.deepEqual(filesIn(dir), []);
  }
});

test("listSessions gives the sessions with a live key, of one project or of none", () => {
  const [dir, projectDir] = [tempDir(), tempDir()];
  assert.deepEqual([listSessions("mine", { dir }), fs.readdirSync(dir)], [[], []]);
  const open = (options) => openStore("mine", { dir, ...options });
  for (const sessionId of TEXTS) open({ sessionId }).set("k", 1);
  open({ sessionId: "session-In Project", projectDir }).set("k", 1);
  open({ sessionId: "other-project", projectDir: dir }).set("k", 1);
  open({ projectDir }).set("k", 1);
  open().set("k", 1);
  open({ sessionId: "emptied" }).set("k", 1);
  open({ sessionId: "emptied" }).delete("k");
  open({ sessionId: "lasting", ttlMs: 30 * DAY }).set("aged", 1);
  open({ sessionId: "expired" }).set("aged", 1);
  for (const path of pathsIn(dir, "key-aged.jsonl")) age(path, 8 * DAY);
  assert.deepEqual(listSessions("mine", { dir }), [...TEXTS, "lasting"].sort());
  assert.deepEqual(listSessions("mine", { dir, projectDir }), ["session-In Project"]);
  for (const options of [{ projectDir: undefined }, { sessionId: "a" }])
    assert.throws(() => listSessions("mine", { dir, ...options }), TypeError);
});
