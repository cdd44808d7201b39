// Runs Node as a user who is not root. Root ignores permissions and keeps setuid bits, which hides faults.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { npmCommand } from "../../js/cli/npm.js";
import { output, ROOT, run } from "./run.js";

/** `nobody` on most systems. The number works without an entry in `/etc/passwd` too. */
const NOBODY = { uid: 65534, gid: 65534 };

/** Variables that name root's own files. */
const OF_ROOT = /^(npm_|XDG_|NODE_EXTRA_CA_CERTS$|NODE_COMPILE_CACHE$|INIT_CWD$|OLDPWD$|PWD$)/i;

/** False for anyone but root, and in a container that maps no second user. */
export const canSwitchUser = () =>
  process.geteuid?.() === 0 && spawnSync("/bin/sh", ["-c", "true"], { ...NOBODY, cwd: "/" }).status === 0;

/**
 * Runs Node in a copy of the built project, because the checkout may lie where only root can go.
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} variables
 * @returns {boolean} Whether it succeeded.
 */
export function runNodeAsOtherUser(args, variables) {
  // Root's own temporary folder may be closed to others too.
  const home = fs.mkdtempSync("/tmp/codex-pair-state-user-");
  try {
    const [project, bin, temp] = ["project", "bin", "tmp"].map((name) => join(home, name));
    for (const folder of [project, bin, temp]) fs.mkdirSync(folder);
    const parts = fs.readdirSync(ROOT).filter((name) => ![".git", ".toolchain", "target"].includes(name));
    run("cp", ["-RP", ...parts, project]);
    // Some tests install other Nodes and bundlers there, unless an earlier run has.
    const tools = join("target", "tools");
    fs.mkdirSync(join(project, "target"));
    if (fs.existsSync(join(ROOT, tools))) run("cp", ["-RP", tools, join(project, tools)]);
    copyNodeAndNpm(home);
    run("chown", ["-Rh", `${NOBODY.uid}:${NOBODY.gid}`, home]);
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_ROOT.test(name))),
      ...{ HOME: home, TMPDIR: temp, PATH: `${bin}${delimiter}${process.env.PATH}` },
      npm_config_registry: output(...npmCommand(["config", "get", "registry"])),
      ...variables,
    };
    const { status, error } = spawnSync(join(bin, "node"), args, {
      ...NOBODY,
      cwd: project,
      env,
      stdio: "inherit",
    });
    if (error) throw error;
    return status === 0;
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}

/**
 * Puts the running Node and npm in `prefix`, since a version manager installs them in root's home folder.
 * @param {string} prefix
 */
function copyNodeAndNpm(prefix) {
  const node = join(prefix, "bin", "node");
  if (spawnSync(process.execPath, ["--version"], { ...NOBODY, cwd: "/" }).status === 0) {
    fs.symlinkSync(process.execPath, node);
  } else {
    fs.copyFileSync(process.execPath, node);
    // A Node that is not linked statically, such as conda's, looks for its libraries in `../lib`.
    const { sharedObjects } = /** @type {{ sharedObjects: string[] }} */ (process.report.getReport());
    const lib = join(process.execPath, "../../lib");
    for (const library of sharedObjects.map((path) => join(path)).filter((path) => dirname(path) === lib))
      fs.cpSync(library, join(prefix, "lib", library.slice(lib.length)), { dereference: true });
  }
  const npm = process.env.npm_execpath;
  if (!npm?.endsWith("npm-cli.js")) return;
  run("cp", ["-RL", join(fs.realpathSync(npm), "../.."), join(prefix, "npm")]);
  fs.symlinkSync(join(prefix, "npm", "bin", "npm-cli.js"), join(prefix, "bin", "npm"));
}
