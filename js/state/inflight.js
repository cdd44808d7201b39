import { toJson } from "../backend/envelope.js";
import { checkData } from "../support/arguments.js";
import { checkPath } from "../support/paths.js";
import { quietly } from "../support/report.js";
import { calls, folder, ifFolder } from "./core.js";
import { inflightLockPath } from "./paths.js";

/**
 * @typedef {object} InflightAttempt
 * @property {boolean} acquired
 * @property {string} lockPath
 * @property {true} [recoveredStale] The last holder was dead, or its time was up.
 * @property {"in-flight" | "race" | "error"} [reason] Why it was not acquired.
 */

/**
 * @typedef {object} InflightLock
 * @property {string} lockPath
 * @property {string | null} file
 * @property {number | null} pid
 * @property {number} ageMs
 * @property {number | null} ttlMs
 * @property {"alive" | "dead" | "unknown"} holder
 */

let listening = false;

/** A hook that ends well while it holds a lock has passed it to a worker. One that crashes has not. */
function handOnAtExit() {
  if (listening) return;
  listening = true;
  process.on("exit", (status) => {
    // An earlier listener may have changed the status, as Node's own does for an `await` that never settles.
    if (Number(process.exitCode ?? status) === 0) quietly(calls.handOnInflightLocks);
  });
}

/**
 * Takes the lock on reviewing one file, or says at once why not. If this process exits with status 0 while it holds
 * the lock, that stays in force until its TTL ends, or until a worker that was given `lockPath` releases it.
 * @param {string} markerDir
 * @param {string} filePath
 * @param {number} ttlMs A lock older than this is taken over, even from a live holder.
 * @returns {InflightAttempt}
 */
export function tryAcquireInflightLock(markerDir, filePath, ttlMs) {
  const lockPath = inflightLockPath(markerDir, filePath);
  const [file, shown] = [checkData("filePath", filePath), toJson(String(filePath))];
  const attempt = ifFolder(markerDir, calls.tryAcquireInflightLock, file, shown, Number(ttlMs));
  if (attempt === "acquired" || attempt === "recovered") handOnAtExit();
  if (attempt === "acquired") return { acquired: true, lockPath };
  if (attempt === "recovered") return { acquired: true, lockPath, recoveredStale: true };
  return { acquired: false, lockPath, reason: attempt ?? "error" };
}

/**
 * Frees a lock. A thread that has asked for this lock frees only its own. Any other frees whichever is there.
 * @param {string | null} [lockPath]
 */
export function releaseInflightLock(lockPath) {
  const path = lockPath && quietly(() => checkPath("lockPath", lockPath));
  if (path) calls.releaseInflightLock(path);
}

/**
 * @param {string} markerDir
 * @returns {InflightLock[]}
 */
export const listInflight = (markerDir) => calls.listInflight(folder(markerDir));

/**
 * Removes the locks of dead holders, so that a stop gate does not wait for a killed review.
 * @param {string} markerDir
 * @returns {number} How many.
 */
export const sweepInflight = (markerDir) => calls.sweepInflight(folder(markerDir));
