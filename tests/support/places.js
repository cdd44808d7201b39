// Wrappers that start a process where agents' sandboxes, containers and other machines would.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { tempDir, write } from "./files.js";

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
