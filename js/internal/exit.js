// Frees this thread's locks at `process.exit`, which runs no `finally`.
// Death frees them too, but leaves their folders, and cannot be seen from another container.

import { binding, call } from "./primitives.js";
import { quietly } from "./report.js";
import { threadState } from "./thread.js";

export function releaseLocksAtExit() {
  const { releasesAtExit } = threadState();
  if (releasesAtExit.has(release)) return;
  releasesAtExit.add(release);
  process.on("exit", release);
}

// Taken now, so that a test's fake timers cannot hold up a lock.
const { setImmediate } = globalThis;

/** Node lists a request until its callback ends, so on WASM the one that took a lock would pass for a write. */
export const leaveFsCallback = () =>
  binding().backend === "wasm" ? new Promise((resolve) => setImmediate(resolve)) : undefined;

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
