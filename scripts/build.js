// `npm run build`: the addon, the WASM modules, the bundles and their types.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeDist } from "./lib/dist.js";
import { packageExample } from "./lib/example.js";
import { ROOT, runTool } from "./lib/run.js";
import { buildAddon, buildWasm, generateCalls } from "./lib/rust.js";
import { unlessFresh } from "./lib/stamp.js";
import { ensureDependencies, ensureRust } from "./lib/toolchain.js";
import { finishTypes } from "./lib/types.js";

const DIST = join(ROOT, "dist");
const WASM_MODULES = ["pure", "state", "primitives", "store", "hooks", "cli"];

ensureRust();
ensureDependencies();
await generateCalls();
await buildAddon();
for (const name of WASM_MODULES) await buildWasm(name, DIST);
// This also checks the facade against the table and the glue.
await unlessFresh(
  "types",
  ["js", "package.json", "tsconfig.json", "tsconfig.build.json", "dist/types"],
  async () => {
    rmSync(join(DIST, "types"), { recursive: true, force: true });
    runTool("typescript/bin/tsc", ["--project", "tsconfig.build.json"]);
    await finishTypes(join(DIST, "types"));
  },
);
await unlessFresh("bundles", ["js", "package.json", "scripts/lib", DIST], () => writeDist(DIST));
packageExample();
