// Other runtimes and bundlers, installed into `target/` at their first use. As development dependencies they
// would be downloaded for every install from git.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { npmCommand } from "../../js/cli/npm.js";
import { ROOT, read, write } from "../support/files.js";
import { HOST } from "./support.js";

const FOLDER = join(ROOT, "target", "tools");
const [windows, { platform, arch }] = [process.platform === "win32", process];
const NODE_PACKAGE = `node${HOST === "darwin-arm64" ? "-bin" : ""}-${windows ? "win" : platform}-${arch}`;
const BUN_PACKAGE = `@oven/bun-${windows ? "windows" : platform}-${arch === "arm64" ? "aarch64" : arch}`;

/** These packages are not to be had in every version for every platform, so Linux alone tests the first Node 20. */
const OLDEST = platform === "linux" ? "20.0.0" : "20.11.1";

const MANIFEST = JSON.stringify({
  dependencies: {
    "node-too-old": `npm:${NODE_PACKAGE}@18.19.1`,
    "node-oldest": `npm:${NODE_PACKAGE}@${OLDEST}`,
    "node-newest": `npm:${NODE_PACKAGE}@26.10.0`,
    bun: `npm:${BUN_PACKAGE}@1.5.0`,
    "@vercel/ncc": "0.45.0",
    jest: "30.5.2",
    webpack: "5.114.2",
  },
});

/** npm has no Node for other platforms. */
export const HAS_TOOLS = /^(darwin-|win32-x64|linux-(x64|arm64)-gnu)/.test(HOST);

export function installTools() {
  const stamp = join(FOLDER, "installed");
  if (fs.existsSync(stamp) && read(stamp) === MANIFEST) return;
  write(join(FOLDER, "package.json"), MANIFEST);
  // Without links, since two packages have a `node`, and that must not come first on the PATH.
  const flags = ["--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync(...npmCommand(["install", ...flags]), { cwd: FOLDER });
  for (const program of [BUN, OLD_NODE, ...Object.values(NODES)]) fs.chmodSync(program, 0o755);
  write(stamp, MANIFEST);
}

export const tool = (path) => join(FOLDER, "node_modules", path);

const program = (path) => tool(windows ? `${path}.exe` : path);
export const BUN = program("bun/bin/bun");
export const OLD_NODE = program("node-too-old/bin/node");
export const NODES = {
  [`Node ${OLDEST}`]: program("node-oldest/bin/node"),
  "the newest Node": program("node-newest/bin/node"),
};
