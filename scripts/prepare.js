// npm's `prepare`: builds the package for `npm install` in a checkout, for `npm pack` and for an install from git.

import { join, relative, sep } from "node:path";
import { readManifest, writeJson } from "./lib/manifest.js";
import { ROOT } from "./lib/run.js";
import { addonPath, hostPlatform } from "./lib/rust.js";

// npm 10 runs this script when it packs, even if it was told to run none.
if (process.env.npm_config_ignore_scripts === "true") process.exit(0);

await import("./build.js");

// An install from git gets no platform package, so there the addon must be among the files that npm packs.
// npm sets this variable only in the throwaway clone that it makes for such an install.
if (process.env._PACOTE_NO_PREPARE_) {
  const manifest = readManifest(ROOT);
  const addon = relative(ROOT, addonPath(hostPlatform())).replaceAll(sep, "/");
  writeJson(join(ROOT, "package.json"), { ...manifest, files: [...new Set([...manifest.files, addon])] });
}
