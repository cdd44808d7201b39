// Runs the examples of docs/primitives.md. Each ends with a comment that says what it prints.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, read, runnable, tempDir, write } from "./support/files.js";
import { BACKEND } from "./support/processes.js";

const recipes = [
  ...read(join(ROOT, "docs", "primitives.md")).matchAll(/^### ([^\n]+)$(?:(?!^#).)*?^```js$(.*?)^```$/gms),
];

test("the page has its recipes", () => assert.equal(recipes.length, 4));

for (const [, title, code] of recipes) {
  test(title, { skip: code.includes("kernel: true") && BACKEND === "wasm" && "needs the addon" }, () => {
    const cwd = tempDir();
    const printed = execFileSync(process.execPath, [write(join(cwd, "recipe.mjs"), runnable(code))], {
      cwd,
      encoding: "utf8",
    });
    assert.equal(printed.trim(), code.match(/\/\/ Prints: (.*)/)[1]);
  });
}
