// `log --follow`: wakes whenever the log may have changed.

import { fs } from "../support/builtins.js";
import { quietly } from "../support/report.js";

/** `fs.watch` misses changes on some file systems, and in a folder that was deleted and created again. */
const POLL_MS = 200;

/**
 * Calls `look` after each change in `folder`. It ends only by failing.
 * @param {string} folder
 * @param {() => void} look
 * @returns {Promise<never>}
 */
export async function follow(folder, look) {
  let wake = () => {};
  const watcher = quietly(() => fs.watch(folder, () => wake()).on("error", () => {}));
  const timer = setInterval(() => wake(), POLL_MS);
  try {
    for (;;) {
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
      });
      look();
    }
  } finally {
    watcher?.close();
    clearInterval(timer);
  }
}
