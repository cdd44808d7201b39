// Builds the addon and the WASM modules.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ADDON_FILE, platformNames } from "../../js/internal/platform.js";
import { ROOT, run } from "./run.js";
import { unlessFresh } from "./stamp.js";
import { WASM_TARGET, wasmToolchain } from "./toolchain.js";

const TARGET_DIR = join(ROOT, "target");
const SOURCES = ["Cargo.toml", "Cargo.lock", ".cargo", "crates", "scripts/lib/rust.js"];
const CARGO_BUILD = ["build", "--locked", "--target-dir", TARGET_DIR];

/** Where a WASM module's JavaScript glue lies, for the bundler. */
export const GLUE_DIR = join(TARGET_DIR, "glue");

export async function buildAddon() {
  const addon = join(ROOT, "npm", hostPlatform(), ADDON_FILE);
  await unlessFresh("addon", [...SOURCES, addon], () => {
    // A shared library cannot link musl statically, which is Rust's default there.
    const env = addon.includes("-musl") ? { RUSTFLAGS: "-C target-feature=-crt-static" } : {};
    run("cargo", [...CARGO_BUILD, "--release", "--package", "codex-pair-node"], env);
    const library =
      process.platform === "win32"
        ? "codex_pair_node.dll"
        : `libcodex_pair_node.${process.platform === "darwin" ? "dylib" : "so"}`;
    mkdirSync(dirname(addon), { recursive: true });
    // Overwriting a library in place would crash the processes that have it loaded.
    rmSync(addon, { force: true });
    copyFileSync(join(TARGET_DIR, "release", library), addon);
  });
}

function hostPlatform() {
  const platforms = platformNames();
  const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  return (
    platforms.find((name) => name.endsWith(header.glibcVersionRuntime ? "-gnu" : "-musl")) ?? platforms[0]
  );
}

/**
 * Builds one part of the call table as `<outDir>/<name>.wasm`.
 * @param {string} name A feature of `crates/wasm`.
 * @param {string} outDir
 */
export async function buildWasm(name, outDir) {
  const [wasm, glue] = [join(outDir, `${name}.wasm`), join(GLUE_DIR, `${name}.js`)];
  await unlessFresh(`${name}.wasm`, [...SOURCES, wasm, glue], () => {
    const { cargo, env } = wasmToolchain();
    const selection = ["--package", "codex-pair-wasm", "--features", name];
    run(cargo, [...CARGO_BUILD, "--profile", "wasm", "--target", WASM_TARGET, ...selection], env);
    const built = join(TARGET_DIR, WASM_TARGET, "wasm", "codex_pair_wasm.wasm");
    run("cargo", [
      "run",
      "--quiet",
      ...CARGO_BUILD.slice(1),
      "--package",
      "codex-pair-bindgen",
      "--",
      built,
      GLUE_DIR,
      name,
    ]);
    mkdirSync(outDir, { recursive: true });
    copyFileSync(join(GLUE_DIR, `${name}_bg.wasm`), wasm);
    // Inside a function the glue costs nothing until it is used, and finds its imports as `host`.
    const body = readFileSync(glue, "utf8");
    writeFileSync(
      glue,
      `export default { file: "${name}.wasm", glue(host) {\n${body}\nreturn wasm_bindgen;\n} };\n`,
    );
  });
}
