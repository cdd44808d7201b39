// Gives the example plugin its copy of the package, with the two commands that a plugin's author would run.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PLATFORMS } from "./manifest.js";
import { ROOT } from "./run.js";
import { hostPlatform } from "./rust.js";

export function packageExample() {
  /** @param {string[]} args */
  const command = (...args) =>
    execFileSync(process.execPath, [join(ROOT, "dist", "cli.mjs"), ...args], {
      cwd: join(ROOT, "examples", "plugin"),
    });
  const addons = PLATFORMS.includes(hostPlatform()) ? hostPlatform() : "none";
  command("vendor", "vendor", "--only", "state,store,input,hooks,cli", "--addons", addons);
  command("adopt", "lib/state.mjs", "--vendor", "vendor", "--force");
}
