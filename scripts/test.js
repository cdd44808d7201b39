// `npm test`: builds, lints, type-checks, and runs the Rust tests and then the JavaScript tests on each backend.
// `npm test -- --built` runs only the last, on the build that is there: a release's, or one from another machine.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { packMain } from "./lib/pack.js";
import { ROOT, run, runTool } from "./lib/run.js";
import { ensureCargoTool } from "./lib/toolchain.js";

if (!process.argv.includes("--built")) {
  await import("./build.js");
  lint();
  run("cargo", ["test", "--locked", "--workspace"]);
  run(process.execPath, ["--test", "--test-reporter=spec", "tests/conformance/wasm.js"]);
}

const tests = readdirSync(join(ROOT, "tests"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.js"))
  .map((name) => join("tests", name));
for (const backend of process.env.WASM_ONLY ? ["wasm"] : ["native", "wasm"]) {
  console.error(`\nJavaScript tests on the ${backend} backend`);
  run(process.execPath, ["--test", "--test-reporter=spec", ...tests.sort()], { CODEX_PAIR_BACKEND: backend });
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
  runTool("@arethetypeswrong/cli/dist/index.js", ["--profile", "esm-only", "--no-definitely-typed", tarball]);
}
