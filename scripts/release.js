// `npm run release`: sets the version, builds, and packs the tarballs to publish. It publishes nothing.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { PLATFORMS, readManifest } from "./lib/manifest.js";
import { packMain, packPlatform } from "./lib/pack.js";
import { fail, output, ROOT, run } from "./lib/run.js";
import { compileAddon } from "./lib/rust.js";
import { ensureRust } from "./lib/toolchain.js";
import { isVersion, setVersion } from "./lib/version.js";

const OUT_DIR = join(ROOT, "target", "packages");
/** The oldest that Rust supports. A plain build would need the glibc of the machine that made it. */
const GLIBC = "2.17";

const USAGE = `Usage: npm run release -- [VERSION] [--platform NAME]...

Sets VERSION in every manifest and lockfile, and writes to ${relative(ROOT, OUT_DIR)} the main package
and the package of each platform named:

  ${PLATFORMS.join("\n  ")}

Linux addons, and macOS ones on another system, are linked by cargo-zigbuild.`;

const { version, platforms } = readArguments();
ensureRust();
const builds = platforms.map((platform) => ({ platform, how: toolchainFor(platform) }));

setVersion(ROOT, version);
await import("./build.js");
console.log(relative(ROOT, packMain(OUT_DIR)));
for (const { platform, how } of builds) {
  compileAddon(platform, how);
  console.log(relative(ROOT, packPlatform(platform, OUT_DIR)));
}

function readArguments() {
  const { values, positionals } = parse();
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const [version = readManifest(ROOT).version, extra] = positionals;
  if (extra !== undefined) fail(`One version is enough, and ${extra} is a second.\n\n${USAGE}`);
  if (!isVersion(version)) fail(`${version} is not a version such as 1.2.3 or 1.2.3-beta.1.`);
  const platforms = values.platform ?? [];
  const unknown = platforms.find((platform) => !PLATFORMS.includes(platform));
  if (unknown !== undefined) fail(`There is no platform ${unknown}.\n\n${USAGE}`);
  return { version, platforms };
}

function parse() {
  try {
    return parseArgs({
      options: { platform: { type: "string", multiple: true }, help: { type: "boolean", short: "h" } },
      allowPositionals: true,
    });
  } catch (error) {
    return fail(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/**
 * How to build for `platform` here. Installs Rust's target, or ends the script with what is missing.
 * @param {string} platform
 */
function toolchainFor(platform) {
  const [os, cpu, abi] = platform.split("-");
  const system = { linux: `unknown-linux-${abi}`, darwin: "apple-darwin", win32: "pc-windows-msvc" }[os];
  const target = `${cpu === "arm64" ? "aarch64" : "x86_64"}-${system}`;
  const zig = os === "linux" || os !== process.platform;
  if (zig && os === "win32") fail(`${platform} can be built only on Windows.`);
  if (zig && !output("cargo-zigbuild", ["--version"]))
    fail(`${platform} needs cargo-zigbuild. Install it: pip install cargo-zigbuild`);
  if (!existsSync(output("rustc", ["--print", "target-libdir", "--target", target]) ?? ""))
    run("rustup", ["target", "add", target]);
  return { subcommand: zig ? "zigbuild" : "build", target: abi === "gnu" ? `${target}.${GLIBC}` : target };
}
