// The rules for an update's callback, which are the same for every function that takes one.
// biome-ignore-all lint/suspicious/noAssignInExpressions: such callbacks are the subject here

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { updateJson, updateJsonSync } from "codex-pair-state/fs";
import { updateGuardState } from "codex-pair-state/hooks";
import { openStore } from "codex-pair-state/store";
import { read, tempDir, write } from "./support/files.js";

const SETTINGS = { model: "b", env: { A: "1" }, plugins: { "p@m": true }, allow: ["Write", "Read"] };

const inFile = (updater) => (value) => {
  const path = join(tempDir(), "file.json");
  if (value !== undefined) write(path, JSON.stringify(value));
  return {
    update: async (...args) => updater(path, ...args),
    stored: () => (fs.existsSync(path) ? JSON.parse(read(path)) : undefined),
  };
};

/** Each stores a value, and gives the functions that update it and read it back. */
const UPDATERS = {
  updateJson: inFile(updateJson),
  updateJsonSync: inFile(updateJsonSync),
  updateGuardState: inFile(updateGuardState),
  "store.update"(value) {
    const store = openStore("test", { dir: tempDir() });
    if (value !== undefined) store.set("k", value);
    return { update: async (...args) => store.update("k", ...args), stored: () => store.get("k") };
  },
};

const REFUSED = [
  [SETTINGS, (s) => (s.plugins["p@m"] = true), /must be an object.*in braces.*writeFileAtomic/],
  [SETTINGS, (s = {}) => (s.model = "b"), /must be an object/],
  [SETTINGS, (s) => s.allow.includes("Read") || s.allow.push("Read"), /must be an object/],
  [SETTINGS, (s) => s.allow.sort(), /must be an object/],
  [SETTINGS, (s) => delete s.model, /must be an object/],
  [SETTINGS, () => new Date(0), /must be an object/],
  [SETTINGS, (s) => Object.assign(s.env, { A: "1" }), /a part of its argument.*in braces/],
  [SETTINGS, (s) => (s.env ??= {}), /a part of its argument/],
  [SETTINGS, (s) => (s.env.deep = { B: "2" }), /a part of its argument/],
  [SETTINGS, (s) => void (s.allow = new Set(s.allow)), /"allow".*\[\.\.\.set\]/],
  [SETTINGS, (s) => void (s.env = new Map()), /Object\.fromEntries/],
  [SETTINGS, (s) => void (s.count += 1), /"count".*NaN/],
  [SETTINGS, (s) => void (s.count = 1 / 0), /finite/],
  [SETTINGS, (s) => void delete s.allow[0], /undefined/],
  [SETTINGS, (s) => void (s.allow.mode = "plan"), /"mode" on an array/],
  [SETTINGS, (s) => void ((s.hooks ??= []).Stop = []), /"hooks".*"Stop" on an array/],
  [SETTINGS, (s) => void (s.at = new Date(s.missing)), /"at".*valid date/],
  [[1], (list) => list.push(2), /must be an array/],
  [[1], () => null, /must be an array/],
  [[[1], [2]], (list) => list.pop(), /a part of its argument/],
  [["a", "b", "c"], (list) => list.splice(1, 1), /splice removed.*slice/],
];

const ACCEPTED = [
  [{ a: 1 }, (s) => Object.assign(s, { b: 2 }), { a: 1, b: 2 }],
  [{ a: 1 }, (s) => ({ ...s, a: ++s.a + 1 }), { a: 3 }],
  [{ a: {} }, () => ({}), {}],
  [{ a: { b: 1 } }, (s) => ({ ...s.a }), { b: 1 }],
  [[{ n: 2, tags: [] }], (jobs) => jobs.filter((job) => (job.n += 1) < 3), []],
  [[1, 2, 3], (list) => list.push(4) && list.slice(-2), [3, 4]],
  [[1, 2, 3], (list) => void list.splice(1, 1), [1, 3]],
  [[1, 2, 3], (list) => [...list.splice(2), ...list], [3, 1, 2]],
  [1, (n) => [n], [1]],
  [null, () => ({}), {}],
];

for (const [name, holding] of Object.entries(UPDATERS)) {
  // Guard state is always an object, and `{}` where it is absent.
  const isGuard = name === "updateGuardState";
  const applies = ([value]) => !isGuard || value?.constructor === Object;

  describe(name, () => {
    test("refuses a result that was not meant, says what to write, and changes nothing", async () => {
      for (const [value, callback, message] of REFUSED.filter(applies)) {
        const { update, stored } = holding(value);
        await assert.rejects(update(callback), { name: "TypeError", message }, `${callback}`);
        assert.deepEqual(stored(), value);
      }
    });

    test("stores and returns a result that was meant", async () => {
      for (const [value, callback, expected] of ACCEPTED.filter(applies)) {
        const { update, stored } = holding(value);
        const result = await update(callback);
        assert.deepEqual([result, stored()], [expected, expected], `${callback}`);
        assert.ok(!Object.hasOwn(result, "splice"));
      }
    });

    if (isGuard) {
      test("takes null for the state as mutated", async () => {
        const { update, stored } = holding({ a: 1 });
        await update((state) => (state.a = null));
        assert.deepEqual(stored(), { a: null });
      });
      return;
    }

    test("an absent value needs a result or initial, of which the callback gets a copy", async () => {
      const { update, stored } = holding(undefined);
      await assert.rejects(
        update((seen = {}) => void (seen.a = true)),
        { name: "TypeError", message: /initial/ },
      );
      await assert.rejects(
        update((list) => list.push(1), { initial: [] }),
        /must be an array/,
      );
      await assert.rejects(
        update((seen) => seen, { initial: new Set() }),
        /^TypeError.*initial must be JSON/,
      );
      assert.deepEqual([await update((seen) => void seen?.a), stored()], [undefined, undefined]);
      const initial = {};
      for (const key of "ab") await update((seen) => void (seen[key] = true), { initial });
      assert.deepEqual([stored(), initial], [{ a: true, b: true }, {}]);
    });
  });
}

test("the rules hold for what an async callback does after it has waited", async () => {
  const { update, stored } = UPDATERS.updateJson([1, 2]);
  await assert.rejects(
    update(async (list) => (await list).splice(0, 1)),
    /splice removed/,
  );
  assert.deepEqual(stored(), [1, 2]);
});

test("a number beyond JavaScript's range stays, moves and can be replaced, but no new one is made", () => {
  const updated = (callback) => {
    const path = write(join(tempDir(), "file.json"), '{"a":1e400,"b":-2E999}');
    updateJsonSync(path, callback);
    return read(path);
  };
  assert.equal(
    updated((value) => ({ ...value, b: null })),
    '{"a":1e400,"b":null}',
  );
  assert.equal(
    updated(({ a, b }) => ({ c: [b, a] })),
    '{"c":[-2E999,1e400]}',
  );
  assert.throws(() => updated((value) => ({ ...value, c: 1 / 0 })), TypeError);
});
