// A store with damaged files gives what is left, and says so.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "codex-pair-state/store";
import { filesIn, read, tempDir, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const QUIET = { env: { CODEX_PAIR_DEBUG: "" } };
const LOST_ITEMS = /^.*items of the queue are damaged.*key-q.*\n$/;
const LOST_KEY = /^.*the key's file is damaged.*key-q.*\n$/;

const scopeIn = (dir) => join(dir, "mine", "store-v1", "user");
const firstPart = (dir) => join(scopeIn(dir), "key-q.parts", filesIn(join(scopeIn(dir), "key-q.parts"))[0]);
const head = (dir) => join(scopeIn(dir), "key-q.jsonl");

for (const [what, damage, items, warning] of [
  ["nothing", () => {}, "abc", /^$/],
  ["an older part", (dir) => write(firstPart(dir), ""), "bc", LOST_ITEMS],
  ["the newest items", (dir) => write(head(dir), read(head(dir)).slice(0, -9)), "ab", LOST_ITEMS],
  ["the key's whole file", (dir) => write(head(dir), ""), "", LOST_KEY],
]) {
  test(`a queue with ${what} damaged gives ${items.length} items`, async (t) => {
    const dir = tempDir();
    for (const letter of "abc") openStore("mine", { dir }).push("q", letter.repeat(5000));
    damage(dir);
    for (const method of ["get", "drain"]) {
      const body = ({ api, dir, method }) => api.openStore("mine", { dir })[method]("q") ?? [];
      const child = inProcess(t, body, { dir, method }, QUIET);
      assert.equal((await child.result()).map((item) => item[0]).join(""), items);
      assert.match(child.output.stderr, warning);
    }
  });
}

test("a call that starts a damaged key afresh says so once, and the next is silent", async (t) => {
  for (const call of ['update("q", (n = 0) => n + 1)', 'once("q")', 'push("q", 1)']) {
    const dir = tempDir();
    write(head(dir), '{"v":1}\n{"torn');
    const twice = `({ api, dir }) => [1, 2].forEach(() => api.openStore("mine", { dir }).${call})`;
    const child = inProcess(t, twice, { dir }, QUIET);
    await child.result();
    assert.match(child.output.stderr, LOST_KEY, call);
  }
});
