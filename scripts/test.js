// `npm test`: builds, lints, type-checks, and runs the Rust tests and then the JavaScript tests on each backend.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, runTool } from "./lib/run.js";
import { ensureCargoTool } from "./lib/toolchain.js";

await import("./build.js");
ensureCargoTool("fmt", "rustfmt");
ensureCargoTool("clippy", "clippy");

run("cargo", ["fmt", "--all", "--check"]);
run("cargo", [
  "clippy",
  "--locked",
  "--workspace",
  "--all-targets",
  "--all-features",
  "--",
  "--deny",
  "warnings",
]);
runTool("@biomejs/biome/bin/biome", ["ci", "--error-on-warnings"]);
runTool("typescript/bin/tsc", []);
run("cargo", ["test", "--locked", "--workspace"]);

const tests = readdirSync(join(ROOT, "tests"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.js"))
  .map((name) => join("tests", name));
for (const backend of ["native", "wasm"]) {
  console.error(`\nJavaScript tests on the ${backend} backend`);
  run(process.execPath, ["--test", "--test-reporter=spec", ...tests.sort()], { CODEX_PAIR_BACKEND: backend });
}
