import { toJson } from "../backend/envelope.js";
import { inTurn } from "../support/queue.js";
import { quietly } from "../support/report.js";
import { asyncCalls, calls, folder } from "./core.js";

/** @typedef {{ hash: string, count: number, firstSeenAt: string, lastSeenAt: string }} Repetition */
/** @typedef {{ file: string, hash: string, count: number }} BlockingConcern */

/**
 * @param {string} file
 * @param {Repetition[]} repetitions
 * @returns {BlockingConcern[]}
 */
const asBlocking = (file, repetitions) => repetitions.map(({ hash, count }) => ({ file, hash, count }));

/**
 * @template T
 * @param {(...args: Parameters<typeof asyncCalls.saveRepetitions>) => Promise<T>} call
 * @param {string} markerDir
 * @param {string} file
 * @param {unknown[]} list
 */
async function writeShard(call, markerDir, file, list) {
  const [dir, key] = [folder(markerDir), String(file)];
  const args = quietly(() => /** @type {const} */ ([{ key, file: toJson(file) }, toJson(list)]));
  return args && inTurn(`repetitions ${dir}\0${key}`, () => call(dir, ...args));
}

/**
 * How many reviews in a row have raised each of a file's concerns, by hash.
 * @param {string} markerDir
 * @param {string} file
 * @returns {Map<string, Repetition>}
 */
export function loadRepetitionsForFile(markerDir, file) {
  const repetitions = calls.loadRepetitions(folder(markerDir), String(file));
  return new Map(repetitions.map((repetition) => [repetition.hash, repetition]));
}

/**
 * @param {string} markerDir
 * @param {string} file
 * @param {Map<string, Repetition>} map
 */
export async function saveRepetitionsForFile(markerDir, file, map) {
  await writeShard(asyncCalls.saveRepetitions, markerDir, file, [...map.values()]);
}

/**
 * Those of `newHashes` that have been raised often enough to block. It counts nothing, so it suits a cache hit.
 * @param {string} markerDir
 * @param {string} file
 * @param {Iterable<string>} newHashes
 */
export function getBlockingFromShard(markerDir, file, newHashes) {
  const hashes = toJson([...newHashes].filter((hash) => typeof hash === "string"));
  return asBlocking(file, calls.blockingRepetitions(folder(markerDir), String(file), hashes));
}

/**
 * Counts one live review, which raised `newHashes`, and gives the concerns that now block.
 * @param {string} markerDir
 * @param {string} file
 * @param {Iterable<string>} newHashes
 */
export const updateRepetitions = async (markerDir, file, newHashes) =>
  asBlocking(
    file,
    (await writeShard(asyncCalls.updateRepetitions, markerDir, file, [...new Set(newHashes)])) ?? [],
  );

/**
 * Forgets the files that have not been reviewed for 30 days.
 * @param {string} markerDir
 */
export async function sweepStaleRepetitions(markerDir) {
  await asyncCalls.sweepRepetitions(folder(markerDir));
}

/**
 * @deprecated Always empty. Use `loadRepetitionsForFile`.
 * @type {(markerDir?: string) => Map<string, Repetition>}
 */
export const loadRepetitions = () => new Map();

/**
 * @deprecated Does nothing. Use `saveRepetitionsForFile`.
 * @type {(markerDir?: string, map?: Map<string, Repetition>) => Promise<void>}
 */
export const saveRepetitions = async () => {};
