// Tells others that this thread's locks end with it, because `process.exit` runs no `finally`.
// They are not released: a write on libuv's threads may still land, and no runtime lists all of those.

import { calls } from "../backend/primitives.js";
import { quietly } from "../support/report.js";

let listening = false;

export function markLocksAtExit() {
  if (!listening) process.on("exit", () => quietly(calls.markLocksExiting));
  listening = true;
}
