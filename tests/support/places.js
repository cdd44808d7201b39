// Wrappers that start a process where agents' sandboxes, containers and other machines would.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, tempDir, write } from "./files.js";

/** `{ wrapper, skip }`, where `skip` says why this machine cannot make such a place. */
function place(flags, setUp = "true") {
  // The first process of a pid namespace cannot kill itself, so there the shell stays.
  const start = flags.includes("--pid") ? '{ "$0" "$@"; true; }' : 'exec "$0" "$@"';
  const wrapper = ["unshare", ...flags, "sh", "-c", `${setUp} && ${start}`];
  const works = spawnSync(wrapper[0], [...wrapper.slice(1), "true"]).status === 0;
  return { wrapper, skip: !works && `needs unshare ${flags.join(" ")}` };
}

const PIDS = ["--pid", "--fork", "--kill-child"];
const bootId = write(join(tempDir(), "boot_id"), "another boot\n");

export const HERE = { wrapper: [], skip: false };
export const SANDBOX = place([...PIDS, "--mount-proc"]);
/** Its own pids, under the outer `/proc`. `used` of them are taken first. */
export const weakSandbox = (used = 0) => place(PIDS, `seq ${used} | xargs -n 1 true`);
export const RENAMED = place(["--uts"], "hostname on-another-network");
export const OTHER_KERNEL = place(
  [...PIDS, "--mount-proc"],
  `mount --bind ${bootId} /proc/sys/kernel/random/boot_id`,
);
export const SHIFTED_TIME = place(["--time", "--boottime", "5000", "--fork", "--kill-child"]);
export const WITHOUT_PROC = place(["--mount"], "mount -t tmpfs tmpfs /proc");
// Some builds of Node, such as conda's, find their own libraries through `/proc`.
const [unshare, ...hideProc] = WITHOUT_PROC.wrapper;
if (!WITHOUT_PROC.skip && spawnSync(unshare, [...hideProc, process.execPath, "--version"]).status !== 0)
  WITHOUT_PROC.skip = "needs a Node that starts without /proc";

export const bindMount = (source, target) => place(["--mount"], `mount --bind ${source} ${target}`);
export const readOnlyMount = (dir) => place(["--mount"], `mount --bind -o ro ${dir} ${dir}`);

// A Landlock domain that handles any right at all refuses moves between folders. This one only forbids block devices.
const LANDLOCK = `
import ctypes, os, sys
call = ctypes.CDLL(None).syscall
CREATE_RULESET, RESTRICT_SELF, MAKE_BLOCK, NO_NEW_PRIVS = 444, 446, 1 << 11, 38
ruleset = call(CREATE_RULESET, ctypes.byref(ctypes.c_uint64(MAKE_BLOCK)), 8, 0)
ctypes.CDLL(None).prctl(NO_NEW_PRIVS, 1, 0, 0, 0)
if call(RESTRICT_SELF, ruleset, 0) == 0: os.execvp(sys.argv[1], sys.argv[1:])
sys.exit(1)`;
export const NO_MOVES = {
  wrapper: ["python3", "-c", LANDLOCK],
  skip:
    (process.platform !== "linux" || spawnSync("python3", ["-c", LANDLOCK, "true"]).status !== 0) &&
    "needs Landlock and Python",
};

const permission = ["--permission", "--experimental-permission"].find((flag) =>
  process.allowedNodeEnvironmentFlags.has(flag),
);
const scratch = join(tempDir(), "..", "*");
const rights = [`read=${join(ROOT, "*")}`, `read=${scratch}`, `write=${scratch}`];
/** Node's own sandbox, which loads no addon and starts no program. The test's files are all that it may write. */
export const PERMISSION_MODEL = {
  flags: [permission, ...rights.map((right) => `--allow-fs-${right}`)],
  env: { CODEX_PAIR_BACKEND: "wasm" },
  skip: !permission && "needs --permission",
};
