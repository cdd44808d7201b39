// Marks this thread's locks as ending when it exits, because `process.exit` runs no `finally`.
// They cannot be released at that point: a write on one of libuv's threads may still be under way.

import { quietly } from "../support/report.js";

/** Each WASM module keeps its own locks, so each has its own listener. */
const listening = new Set();

/** @param {import("../generated/calls.js").ReleaseCalls} calls */
export function markLocksAtExit(calls) {
  if (!listening.has(calls)) process.on("exit", () => quietly(calls.markLocksExiting));
  listening.add(calls);
}
