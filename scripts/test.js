// `npm test`: builds, lints, type-checks, and runs the Rust tests and then the JavaScript tests on each backend.
// `npm test -- lock` runs only the tests with that word in their path, and no linter.
// `npm test -- --built` runs only the JavaScript tests, on the build that is there: a release's, or another machine's.
// Started as root, it runs the WASM backend's tests as another user, and then as root those that need root.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { canSwitchUser, runNodeAsOtherUser } from "./lib/other-user.js";
import { packMain } from "./lib/pack.js";
import { fail, ROOT, run, runTool } from "./lib/run.js";
import { ensureCargoTool } from "./lib/toolchain.js";

const { values, positionals: words } = parseArgs({
  options: { built: { type: "boolean" } },
  allowPositionals: true,
});
const tests = readdirSync(join(ROOT, "tests"), { recursive: true, encoding: "utf8" })
  .filter(
    (name) => name.endsWith(".test.js") && (words.length === 0 || words.some((word) => name.includes(word))),
  )
  .map((name) => join("tests", name));
if (tests.length === 0)
  fail(`No test has ${words.join(" or ")} in its path. For Rust's, run: cargo test WORD`);

if (!values.built) await import("./build.js");
if (!values.built && words.length === 0) {
  lint();
  run("cargo", ["test", "--locked", "--workspace"]);
  run(process.execPath, ["--test", "--test-reporter=spec", "tests/conformance/wasm.js"]);
}
if (!process.env.WASM_ONLY) runTests("native", tests);
if (canSwitchUser()) {
  console.error("\nJavaScript tests on the wasm backend, as a user who is not root");
  if (!runNodeAsOtherUser(testArguments(tests), { CODEX_PAIR_BACKEND: "wasm" }))
    fail("Failed: the JavaScript tests, as a user who is not root.");
  runTests("wasm", tests.filter(mayNeedRoot));
} else {
  runTests("wasm", tests);
}

/** @param {string[]} files */
function testArguments(files) {
  return ["--test", "--test-reporter=spec", ...files.sort()];
}

/**
 * @param {string} backend
 * @param {string[]} files
 */
function runTests(backend, files) {
  if (files.length === 0) return;
  console.error(`\nJavaScript tests on the ${backend} backend`);
  run(process.execPath, testArguments(files), { CODEX_PAIR_BACKEND: backend });
}

/**
 * Only root can make a sandbox, or switch to another user.
 * @param {string} file
 */
function mayNeedRoot(file) {
  return /support\/places\.js|rootOnly|gete?uid/.test(readFileSync(join(ROOT, file), "utf8"));
}

function lint() {
  ensureCargoTool("fmt", "rustfmt");
  ensureCargoTool("clippy", "clippy");
  run("cargo", ["fmt", "--all", "--check"]);
  const everything = ["--workspace", "--all-targets", "--all-features"];
  run("cargo", ["clippy", "--locked", ...everything, "--", "--deny", "warnings"]);
  runTool("@biomejs/biome/bin/biome", ["ci", "--error-on-warnings"]);
  runTool("typescript/bin/tsc", []);

  const tarball = packMain(join(ROOT, "target", "lint"));
  runTool("publint/src/cli.js", ["run", "--strict", tarball]);
  runTool("@arethetypeswrong/cli/dist/index.js", ["--no-definitely-typed", tarball]);
}
