// A queue with damaged files gives the items that are left, and says so.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "codex-pair-state/store";
import { filesIn, read, tempDir, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";

const firstPart = (scope) => join(scope, "key-q.parts", filesIn(join(scope, "key-q.parts"))[0]);
const head = (scope) => join(scope, "key-q.jsonl");

for (const [what, damage, items, lines] of [
  ["nothing", () => {}, "abc", 0],
  ["an older part", (scope) => write(firstPart(scope), ""), "bc", 1],
  ["the newest items", (scope) => write(head(scope), read(head(scope)).slice(0, -9)), "ab", 1],
  ["the key's whole file", (scope) => write(head(scope), ""), "", 1],
]) {
  test(`a drain with ${what} damaged gives ${items.length} items and ${lines} warnings`, async (t) => {
    const dir = tempDir();
    for (const letter of "abc") openStore("mine", { dir }).push("q", letter.repeat(5000));
    damage(join(dir, "mine", "store-v1", "user"));
    const drain = ({ api, dir }) => api.openStore("mine", { dir }).drain("q");
    const child = inProcess(t, drain, { dir }, { env: { CODEX_PAIR_DEBUG: "" } });
    assert.equal((await child.result()).map((item) => item[0]).join(""), items);
    assert.match(
      child.output.stderr,
      new RegExp(`^(.*items of the queue are damaged.*key-q.*\n){${lines}}$`),
    );
  });
}
