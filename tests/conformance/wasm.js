// Runs the host conformance suite on both driver loops. It builds a WASM module of its own, which never ships.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { bundleDriver, bundleSource } from "../../scripts/lib/bundle.js";
import { buildWasm } from "../../scripts/lib/rust.js";
import { ROOT, tempDir } from "../support/files.js";

const outDir = join(ROOT, "target", "conformance");
await buildWasm("conformance", outDir);
await bundleDriver("conformance", outDir);
const source = 'import wasm from "wasm:conformance"; export const binding = wasm.load();';
await bundleSource(source, join(outDir, "binding.mjs"), { format: "esm" });
const { binding } = await import(pathToFileURL(join(outDir, "binding.mjs")));

for (const loop of ["call", "callAsync"]) {
  test(`the WASM host conforms, through ${loop}`, async () => {
    const dir = tempDir();
    if (process.platform !== "win32") fs.symlinkSync("target", join(dir, "link"));
    const { value } = await binding[loop]("conformance", [dir]);
    assert.deepEqual(value.failures, []);
    assert.ok(value.checks > 20);
  });
}
