// Builds the addon and the WASM modules.

import { copyFileSync, cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { ADDON_FILE, platformNames } from "../../js/backend/platform.js";
import { readManifest } from "./manifest.js";
import { ROOT, run } from "./run.js";
import { unlessFresh } from "./stamp.js";
import { WASM_TARGET, wasmToolchain } from "./toolchain.js";

const TARGET_DIR = join(ROOT, "target");
const GENERATED = join(ROOT, "js", "generated");
const SOURCES = ["Cargo.toml", "Cargo.lock", ".cargo", "crates", "scripts/lib/rust.js"];
const CARGO_FLAGS = ["--locked", "--target-dir", TARGET_DIR];

/** @param {string} platform */
export const addonPath = (platform) => join(ROOT, "npm", platform, ADDON_FILE);

/** @param {string[]} args */
const codegen = (...args) =>
  run("cargo", ["run", "--quiet", ...CARGO_FLAGS, "--package", "codex-pair-codegen", "--", ...args]);

/** Writes the JavaScript side of the call table. */
export const generateCalls = () =>
  unlessFresh("calls", [...SOURCES, join(GENERATED, "calls.js")], () => codegen("table", GENERATED));

/** Stamps a binary with what its loader compares. */
function versionVariable() {
  const [, table] = /TABLE_HASH = "(\w+)"/.exec(readFileSync(join(GENERATED, "constants.js"), "utf8")) ?? [];
  return { CODEX_PAIR_VERSION: `${readManifest(ROOT).version}+${table}` };
}

export async function buildAddon() {
  const platform = hostPlatform();
  await unlessFresh("addon", [...SOURCES, addonPath(platform)], () => compileAddon(platform));
}

/**
 * @param {string} platform
 * @param {{ subcommand?: string, target?: string }} [how] A target may end in a version of glibc.
 */
export function compileAddon(platform, { subcommand = "build", target } = {}) {
  // A shared library cannot link musl statically, and Windows may lack the C runtime's DLL.
  const runtime = { musl: ["-Ctarget-feature=-crt-static"], msvc: ["-Ctarget-feature=+crt-static"] };
  const [os, , abi] = platform.split("-");
  // macOS may refuse a library that Rust has stripped (rust-lang/rust#157750), so Apple's linker does that.
  const flags =
    os === "darwin"
      ? [
          "--config",
          'profile.release.strip="none"',
          ...rustFlags(subcommand === "build" ? ["-Clink-arg=-Wl,-S,-x"] : []),
        ]
      : rustFlags(abi === "musl" || abi === "msvc" ? runtime[abi] : []);
  const selection = ["--release", "--package", "codex-pair-node", ...(target ? ["--target", target] : [])];
  run("cargo", [subcommand, ...CARGO_FLAGS, ...flags, ...selection], versionVariable());
  const library =
    os === "win32" ? "codex_pair_node.dll" : `libcodex_pair_node.${os === "darwin" ? "dylib" : "so"}`;
  const addon = addonPath(platform);
  mkdirSync(dirname(addon), { recursive: true });
  // Overwriting a library in place would crash the processes that have it loaded.
  rmSync(addon, { force: true });
  copyFileSync(join(TARGET_DIR, target?.split(".")[0] ?? "", "release", library), addon);
}

/**
 * Cargo's arguments to add `flags` to those of `.cargo`, and keep this machine's paths out of panic messages.
 * @param {string[]} flags
 */
function rustFlags(flags = []) {
  const crates = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src");
  const remapped = [`${homedir()}=~`, `${crates}=deps`].map((pair) => `--remap-path-prefix=${pair}`);
  return ["--config", `target.'cfg(all())'.rustflags=${JSON.stringify([...remapped, ...flags])}`];
}

export function hostPlatform() {
  const platforms = platformNames();
  const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
  return (
    platforms.find((name) => name.endsWith(header.glibcVersionRuntime ? "-gnu" : "-musl")) ?? platforms[0]
  );
}

/**
 * Builds a WASM module, and has wasm-bindgen write it to `js/generated/wasm/` with its glue.
 * @param {string} name `pure`, or a feature of `crates/wasm`.
 * @param {string} outDir Gets a copy, as `<name>.wasm`. The pure module needs none: it is always inline.
 */
export async function buildWasm(name, outDir) {
  const [glueDir, isPure] = [join(GENERATED, "wasm"), name === "pure"];
  const [wasm, copy] = [join(glueDir, `${name}_bg.wasm`), join(outDir, `${name}.wasm`)];
  await unlessFresh(`${name}.wasm`, [...SOURCES, wasm, copy], () => {
    const { cargo, env } = wasmToolchain();
    const crate = isPure ? "codex-pair-pure-wasm" : "codex-pair-wasm";
    const selection = ["--profile", "wasm", "--target", WASM_TARGET, "--package", crate];
    if (!isPure) selection.push("--features", name);
    run(cargo, ["build", ...CARGO_FLAGS, ...rustFlags(), ...selection], { ...env, ...versionVariable() });
    codegen(
      "wasm",
      join(TARGET_DIR, WASM_TARGET, "wasm", `${crate.replaceAll("-", "_")}.wasm`),
      glueDir,
      name,
    );
    if (!isPure) cpSync(wasm, copy);
  });
}
