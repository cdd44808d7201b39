// Gets what the build needs beyond Node, npm and Rust, or says how to.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { npmCommand } from "../../js/cli/npm.js";
import { readManifest } from "./manifest.js";
import { fail, output, ROOT, run } from "./run.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.94";

/** Installs the development dependencies, unless they are there at the versions that `package.json` pins. */
export function ensureDependencies() {
  /** @param {string} folder */
  const manifest = (folder) => readManifest(join(ROOT, folder));
  const installed = Object.entries(manifest(".").devDependencies).every(
    ([name, version]) =>
      existsSync(join(ROOT, "node_modules", name, "package.json")) &&
      manifest(`node_modules/${name}`).version === version,
  );
  if (!installed) run(...npmCommand(["ci", "--ignore-scripts", "--include=dev"]));
}

export function ensureRust() {
  if (!output("cargo", ["--version"])) fail("cargo was not found. Install Rust: https://rustup.rs");
}

/**
 * @param {string} subcommand
 * @param {string} component
 */
export function ensureCargoTool(subcommand, component) {
  if (
    output("cargo", [subcommand, "--version"]) ||
    output("rustup", ["component", "add", component]) !== undefined
  )
    return;
  fail(`cargo ${subcommand} was not found. Install it: rustup component add ${component}`);
}

/**
 * A cargo that can build for WASM, and the environment that it needs.
 * @returns {{ cargo: string, env?: NodeJS.ProcessEnv }}
 */
export function wasmToolchain() {
  const prefix = join(ROOT, ".toolchain");
  const bin = join(prefix, ...(process.platform === "win32" ? ["Library", "bin"] : ["bin"]));
  const conda = {
    cargo: join(bin, "cargo"),
    env: { PATH: `${bin}${delimiter}${process.env.PATH}`, RUSTC: join(bin, "rustc") },
  };
  /** @param {string} rustc */
  const hasTarget = (rustc) =>
    existsSync(output(rustc, ["--print", "target-libdir", "--target", WASM_TARGET]) ?? "");

  if (hasTarget("rustc")) return { cargo: "cargo" };
  if (hasTarget(conda.env.RUSTC)) return conda;
  console.error(`Installing Rust's ${WASM_TARGET} target`);
  if (output("rustup", ["target", "add", WASM_TARGET]) !== undefined && hasTarget("rustc"))
    return { cargo: "cargo" };
  if (output("micromamba", ["--version"])) {
    const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`];
    run("micromamba", [
      "create",
      "--quiet",
      "--yes",
      "--prefix",
      prefix,
      "--channel",
      "conda-forge",
      ...packages,
    ]);
    return conda;
  }
  return fail(
    `Rust's WASM target is missing. Install rustup (https://rustup.rs) and run: rustup target add ${WASM_TARGET}\n` +
      "Or install micromamba, and the build takes a toolchain from conda-forge.",
  );
}
