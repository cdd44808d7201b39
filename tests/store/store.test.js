import assert from "node:assert/strict";
import fs from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openStore } from "codex-pair-state/store";
import fc from "fast-check";
import { age, filesIn, posixOnly, read, SAVED_FORMS, tempDir, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const DAY = 86_400_000;
const MIB = 1 << 20;

function fresh(options) {
  const dir = tempDir();
  const scope = join(dir, "mine", "store-v1", options?.sessionId ? `session-${options.sessionId}` : "user");
  return {
    dir,
    scope,
    store: openStore("mine", { dir, ...options }),
    fileOf: (key) => join(scope, `key-${key}.jsonl`),
  };
}

test("a value comes back as it was set, until it is deleted", () => {
  const { store } = fresh();
  for (const value of [null, false, 0, "", "\ud83d", [], { b: [1.5], 2: "上" }]) {
    assert.equal(store.set("key", value), undefined);
    assert.deepEqual(store.get("key"), value);
    assert.deepEqual([store.delete("key"), store.delete("key"), store.get("key")], [true, false, undefined]);
  }
});

test("asking for what is not there creates nothing", () => {
  const dir = tempDir();
  for (const store of [openStore("mine", { dir }), openStore("Not plain", { dir, projectDir: dir })]) {
    assert.deepEqual([store.get("a"), store.drain("a"), store.delete("a")], [undefined, [], false]);
    store.clear();
  }
  assert.deepEqual(fs.readdirSync(dir), []);
});

test("an absent key or file needs no backend", async (t) => {
  const { dir, store } = fresh({ sessionId: "s" });
  store.set("there", 1);
  const body = ({ api, dir }) => {
    const store = api.openStore("mine", { dir, sessionId: "s" });
    return [
      store.get("absent") ?? "none",
      store.drain("absent"),
      api.readJsonSync(`${dir}/x`, { fallback: 7 }),
    ];
  };
  const child = inProcess(t, body, { dir }, { env: { CODEX_PAIR_BACKEND: "none-that-loads" } });
  assert.deepEqual(await child.result(), ["none", [], 7]);
});

test("update stores its result, or its argument as mutated", () => {
  const { store } = fresh();
  assert.deepEqual(
    times(2).map(() => store.update("n", (count = 0) => count + 1)),
    [1, 2],
  );
  assert.equal(
    store.update("n", () => null),
    null,
  );
  assert.deepEqual([store.update("absent", (_) => {}), store.delete("absent")], [undefined, false]);
  store.set("seen", { a: 1 });
  const mutate = (seen) => {
    seen.b = store.update("n", () => 2);
  };
  assert.deepEqual(store.update("seen", mutate), { a: 1, b: 2 });
  assert.deepEqual(store.get("seen"), { a: 1, b: 2 });
});

test("an update that goes wrong changes nothing, and frees the key", () => {
  const { store, scope } = fresh();
  store.set("list", [1]);
  for (const [change, expected] of [
    [() => assert.fail("mine"), { message: "mine" }],
    [(list) => list.push(2), { code: "ERR_INVALID_RETURN_VALUE" }],
    [async () => [2], TypeError],
    [() => Number.NaN, TypeError],
    [() => ["x".repeat(16 * MIB)], { code: "EFBIG" }],
    [() => store.set("list", []), { code: "EDEADLK" }],
  ]) {
    assert.throws(() => store.update("list", change), expected);
    assert.deepEqual([store.get("list"), fs.readdirSync(scope)], [[1], ["key-list.jsonl"]]);
  }
});

test("an update whose lock was lost is ECOMPROMISED", posixOnly, () => {
  const { store, scope } = fresh();
  const change = () => {
    fs.rmSync(join(scope, ".key-n.jsonl.claims"), { recursive: true });
    store.set("n", "theirs");
    return "ours";
  };
  assert.throws(() => store.update("n", change), { code: "ECOMPROMISED" });
  assert.equal(store.get("n"), "theirs");
});

test("what is not JSON, or is past a limit, is refused", () => {
  const { store, dir } = fresh();
  const nested = (depth) => times(depth).reduce((inner) => [inner], 0);
  const cyclic = {};
  cyclic.self = cyclic;
  const bad = [
    undefined,
    () => {},
    Symbol(),
    1n,
    Infinity,
    { a: Number.NaN },
    [undefined],
    new Set([1]),
    new Date("soon"),
    { seen: Object.assign([], { "a.js": true }) },
    cyclic,
  ];
  for (const method of [store.set, store.push]) {
    for (const value of [...bad, nested(129), nested(100_000)])
      assert.throws(() => method("k", value), TypeError);
    assert.throws(() => method("k", "x".repeat(16 * MIB)), { code: "EFBIG" });
    assert.throws(() => method(1, 1), { name: "TypeError", message: /^key/ });
  }
  assert.throws(() => store.push("k", nested(128)), TypeError);
  assert.throws(() => store.once("k", { everyMs: -1 }), TypeError);
  for (const options of [
    { sessionId: 1 },
    { sessionId: null },
    { ttlMs: "1" },
    { dir: "" },
    { projectDir: 1 },
  ]) {
    assert.throws(() => openStore("mine", options), TypeError);
  }
  assert.deepEqual(fs.readdirSync(dir), []);
  store.set("k", { deep: nested(127), at: new Date(0), none: undefined, match: "ab".match(/a(b)/) });
  assert.deepEqual(store.get("k"), { deep: nested(127), at: "1970-01-01T00:00:00.000Z", match: ["ab", "b"] });
});

test("once is true again only after everyMs, or after its key has gone", () => {
  const { store } = fresh();
  const everyMs = 60_000;
  assert.deepEqual([store.once("a"), store.once("a"), store.once("a", { everyMs })], [true, false, false]);
  for (const shift of [-everyMs, 2 * everyMs]) {
    store.set("a", Date.now() + shift);
    assert.deepEqual(
      [store.once("a"), ...times(2).map(() => store.once("a", { everyMs }))],
      [false, true, false],
    );
  }
  store.delete("a");
  assert.equal(store.once("a"), true);
});

test("a queue is an array, however long, and leaves no file when drained", () => {
  const { store, scope, fileOf } = fresh();
  const items = times(300).map((id) => ({ id, text: "é".repeat(id) }));
  store.set("q", items.slice(0, 2));
  for (const item of items.slice(2)) store.push("q", item);
  assert.ok(fs.statSync(fileOf("q")).size < 5000, "a push copies only the newest items");
  assert.deepEqual([store.get("q"), store.drain("q"), store.drain("q")], [items, items, []]);
  assert.deepEqual(filesIn(join(scope, "..")), []);
  store.set("q", 1);
  assert.throws(() => store.push("q", 2), TypeError);
  assert.throws(() => store.drain("q"), TypeError);
  assert.equal(store.get("q"), 1);
});

test("push takes any number of items, and adds all or none", () => {
  const { store, dir } = fresh();
  store.push("q");
  assert.deepEqual(fs.readdirSync(dir), []);
  const items = ["a", ["b"], "c".repeat(5000), null];
  for (const _ of times(2)) store.push("q", ...items);
  assert.throws(() => store.push("q", "d", Number.NaN), TypeError);
  assert.deepEqual(store.drain("q"), [...items, ...items]);
});

test("an argument that a method would ignore is refused, and changes nothing", () => {
  const { store } = fresh();
  store.set("a", 1);
  for (const [call, message] of [
    [() => store.clear("b"), /use delete/],
    [() => store.set("a", 2, { ttlMs: 1 }), /openStore/],
    [() => store.once("b", { every: 1 }), /everyMs/],
    [() => store.update("a", () => 2, { ttlMs: 1 }), /initial/],
  ]) {
    assert.throws(call, { name: "TypeError", message });
  }
  assert.deepEqual([store.keys(), store.get("a")], [["a"], 1]);
});

test("a full queue refuses more, and loses nothing", () => {
  const { store } = fresh();
  for (const _ of times(3)) store.push("q", "x".repeat(5 * MIB));
  assert.throws(() => store.push("q", "x".repeat(MIB)), { code: "EFBIG" });
  assert.equal(store.drain("q").length, 3);
});

test("scopes are apart, and clear empties only its own", () => {
  const [dir, projectDir] = [tempDir(), tempDir()];
  const scopes = [
    {},
    { sessionId: "a" },
    { sessionId: "A" },
    { projectDir },
    { projectDir: dir },
    { projectDir, sessionId: "a" },
  ];
  const stores = [
    ...scopes.map((scope) => openStore("mine", { dir, ...scope })),
    openStore("other", { dir }),
  ];
  for (const [index, store] of stores.entries()) store.set("k", index);
  const notes = write(join(dir, "mine", "store-v1", "session-a", "notes.jsonl"), "");
  stores[1].clear();
  assert.deepEqual(
    stores.map((store) => store.get("k")),
    [0, undefined, 2, 3, 4, 5, 6],
  );
  assert.ok(fs.existsSync(notes));
});

test("a project is one scope under any spelling, even once it is deleted", () => {
  const [dir, parent] = [tempDir(), tempDir()];
  const [project, link] = [join(parent, "project"), join(tempDir(), "link")];
  fs.mkdirSync(project);
  fs.symlinkSync(parent, link, "junction");
  const count = (projectDir) => openStore("mine", { dir, projectDir }).update("n", (n = 0) => n + 1);
  assert.deepEqual(
    [project, `${project}/./`, pathToFileURL(project), join(link, "project")].map(count),
    [1, 2, 3, 4],
  );
  fs.rmdirSync(project);
  assert.equal(count(join(link, "project")), 5);
});

test("any text is a name, an id or a key, with a file of its own inside the folder", () => {
  const dir = join(tempDir(), "stores");
  const odd = [
    "",
    ".",
    "..",
    "../x",
    "/x",
    "a\\b",
    "a",
    "A",
    "a.",
    "a\0",
    "nul",
    "com1",
    "\ud83d",
    "\ud83e",
    "\ufffd",
  ];
  const long = [64, 65, 5000].map((length) => "x".repeat(length));
  const texts = [
    ...new Set([...odd, ...long, "é", "e\u0301", "a\n", ...fc.sample(fc.string(), { seed: 1, numRuns: 30 })]),
  ];
  const places = texts.flatMap((text) => [
    [text, "s", "k"],
    ["n", text || "no id is empty", "k"],
    ["n2", "s", text],
  ]);
  for (const [index, [name, sessionId, key]] of places.entries())
    openStore(name, { dir, sessionId }).set(key, index);
  assert.deepEqual(
    places.map(([name, sessionId, key]) => openStore(name, { dir, sessionId }).get(key)),
    times(places.length),
  );
  assert.deepEqual(fs.readdirSync(join(dir, "..")), ["stores"]);
  for (const file of filesIn(dir))
    assert.match(
      file,
      /^(?!(nul|com1)\/)[a-z0-9_+-]+\/store-v1\/[a-z0-9_+-]+\/key-[a-z0-9_+-]+\.(jsonl|names)$/,
    );
});

test("the stored format is as documented, however an editor saves it", () => {
  const { store, fileOf } = fresh({ sessionId: "s" });
  store.set("k", { a: "é" });
  const text = read(fileOf("k"));
  assert.equal(text, '{"v":1,"ttlMs":604800000}\n{"a":"é"}\n');
  for (const form of Object.values(SAVED_FORMS)) {
    write(fileOf("k"), form(text));
    assert.deepEqual(store.get("k"), { a: "é" });
  }
  for (const damaged of [
    "",
    "\0\0",
    text.slice(0, -3),
    '{"v":1,"parts":{"id":1,"count":1e9,"bytes":1}}\n[]',
  ]) {
    write(fileOf("k"), damaged);
    assert.deepEqual([store.get("k"), store.update("k", (n = 0) => n + 1)], [undefined, 1]);
  }
});

test("a key expires by its writer's ttlMs or its reader's, counted from its last write", () => {
  const { store, dir, fileOf } = fresh({ sessionId: "s" });
  store.push("k", 1);
  age(fileOf("k"), 6 * DAY);
  assert.deepEqual(
    [store.get("k"), openStore("mine", { dir, sessionId: "s", ttlMs: DAY }).get("k")],
    [[1], undefined],
  );
  age(fileOf("k"), 8 * DAY);
  assert.equal(openStore("mine", { dir, sessionId: "s", ttlMs: Infinity }).get("k"), undefined);
  store.push("k", 2);
  assert.deepEqual(store.drain("k"), [2]);
});

test("writes remove expired keys and scopes a few at a time, and nothing else", () => {
  const { store, dir } = fresh({ ttlMs: DAY });
  for (const id of times(20)) openStore("mine", { dir, sessionId: `old-${id}` }).set("k", 1);
  openStore("mine", { dir, projectDir: dir }).set("lasting", 1);
  openStore("other", { dir, sessionId: "s" }).set("theirs", 1);
  store.set("expired", 1);
  for (const name of ["notes", "store-v1/notes/key-foreign.jsonl", "store-v1/session-old-0/readme"]) {
    write(join(dir, "mine", name), "");
  }
  for (const file of filesIn(dir)) age(join(dir, file), 30 * DAY);
  const before = filesIn(dir).length;
  store.set("k", 0);
  assert.ok(filesIn(dir).length >= before - 8);
  for (let writes = 0; writes < 5000 && filesIn(dir).length > 6; writes++) store.set("k", writes);
  const kept = [
    "key-foreign.jsonl",
    "key-k.jsonl",
    "key-lasting.jsonl",
    "key-theirs.jsonl",
    "notes",
    "readme",
  ];
  assert.deepEqual(
    filesIn(dir)
      .map((file) => basename(file))
      .sort(),
    kept,
  );
  assert.equal(fs.readdirSync(join(dir, "mine", "store-v1")).length, 4);
});

test("a store is private, and lives in the user's folder for state", posixOnly, async (t) => {
  const [HOME, chosen] = [tempDir(), tempDir()];
  for (const XDG_STATE_HOME of [chosen, "relative"]) {
    await inProcess(
      t,
      ({ api }) => api.openStore("mine").once("k"),
      {},
      { env: { HOME, XDG_STATE_HOME } },
    ).result();
  }
  for (const home of [join(chosen, "mine"), join(HOME, ".local", "state", "mine")]) {
    const modes = [home, join(home, "store-v1/user/key-k.jsonl")].map(
      (path) => fs.statSync(path).mode & 0o777,
    );
    assert.deepEqual(modes, [0o700, 0o600]);
  }
});

test("a method throws when the disk refuses", () => {
  const { store, fileOf } = fresh();
  fs.mkdirSync(fileOf("k"), { recursive: true });
  for (const method of [store.get, store.once, store.drain])
    assert.throws(() => method("k"), { code: "EISDIR" });
  assert.throws(
    () => openStore("mine", { dir: write(join(tempDir(), "file"), "") }).set("k", 1),
    /^Error: E/,
  );
});
