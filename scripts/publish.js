// `node scripts/publish.js TAG DIR`: publishes the tarballs in DIR, for the workflow and for a first release by hand.
// It passes over what the registry has already, so a run that was cut short can be repeated.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { addonPackage } from "../js/backend/platform.js";
import { npmCommand } from "../js/cli/npm.js";
import { PLATFORMS, readManifest } from "./lib/manifest.js";
import { tarballName } from "./lib/pack.js";
import { fail, output, ROOT } from "./lib/run.js";

const [tag, dir] = process.argv.slice(2);
const { name: main, version } = readManifest(ROOT);
if (!dir) fail("Usage: node scripts/publish.js TAG DIR");
if (tag !== `v${version}`) fail(`The tag is ${tag}, but package.json has the version ${version}.`);

// The addons go first, since the main package depends on them.
const packages = [...PLATFORMS.map(addonPackage), main].map((name) => ({
  spec: `${name}@${version}`,
  tarball: resolve(dir, tarballName({ name, version })),
}));
const missing = packages.map(({ tarball }) => tarball).filter((tarball) => !existsSync(tarball));
if (missing.length > 0) fail(`Nothing was published, because these are missing:\n${missing.join("\n")}`);

for (const { spec, tarball } of packages) {
  const isThere = output(...npmCommand(["view", spec, "version"])) === version;
  console.log(isThere || !publish(tarball) ? `${spec} was published before.` : `Published ${spec}.`);
}

/**
 * @param {string} tarball
 * @returns {boolean} `false` if the registry had it, but did not list it yet.
 */
function publish(tarball) {
  const channel = version.includes("-") ? "next" : "latest";
  const [npm, args] = npmCommand(["publish", tarball, "--access", "public", "--tag", channel]);
  // npm asks for a second factor on the terminal.
  const { status, stderr } = spawnSync(npm, args, {
    stdio: ["inherit", "inherit", "pipe"],
    encoding: "utf8",
  });
  if (status !== 0 && !/cannot publish over/i.test(stderr)) fail(`${stderr}\nFailed to publish ${tarball}.`);
  return status === 0;
}
