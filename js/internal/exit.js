// Frees this thread's locks at `process.exit`, which runs no `finally`.
// Death frees them too, but leaves their folders, and cannot be seen from another container.

import { call } from "./primitives.js";
import { quietly } from "./report.js";
import { threadState } from "./thread.js";

export function releaseLocksAtExit() {
  const { releasesAtExit } = threadState();
  if (releasesAtExit.has(release)) return;
  releasesAtExit.add(release);
  process.on("exit", release);
}

function release() {
  quietly(() => mayStillWrite() || call("releaseAllLocks"));
}

/** A write on libuv's threads, or in a later `exit` listener, needs its lock until the process is gone. */
function mayStillWrite() {
  const { running, releasesAtExit } = threadState();
  const listeners = /** @type {(() => void)[]} */ (process.listeners("exit"));
  return (
    running > 0 ||
    process.getActiveResourcesInfo().some((resource) => resource.startsWith("FSReq")) ||
    listeners.slice(listeners.indexOf(release)).some((listener) => !releasesAtExit.has(listener))
  );
}
