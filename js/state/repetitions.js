import { quietly } from "../internal/report.js";
import { inTurn } from "../internal/turns.js";
import { call, callAsync, folder } from "./core.js";

/** @typedef {{ hash: string, count: number, firstSeenAt: string, lastSeenAt: string }} Repetition */
/** @typedef {{ file: string, hash: string, count: number }} BlockingConcern */

/**
 * @param {string} file
 * @param {Repetition[]} repetitions
 * @returns {BlockingConcern[]}
 */
const asBlocking = (file, repetitions) => repetitions.map(({ hash, count }) => ({ file, hash, count }));

/**
 * @param {"saveRepetitions" | "updateRepetitions"} name
 * @param {string} markerDir
 * @param {string} file
 * @param {unknown[]} list
 */
async function writeShard(name, markerDir, file, list) {
  const [dir, key] = [folder(markerDir), String(file)];
  const json = quietly(() => [JSON.stringify(file), JSON.stringify(list)]);
  return json ? inTurn(`repetitions ${dir}\0${key}`, () => callAsync(name, [dir, key, ...json])) : [];
}

/**
 * How many reviews in a row have raised each of a file's concerns, by hash.
 * @param {string} markerDir
 * @param {string} file
 * @returns {Map<string, Repetition>}
 */
export function loadRepetitionsForFile(markerDir, file) {
  /** @type {Repetition[]} */
  const repetitions = call("loadRepetitions", folder(markerDir), String(file));
  return new Map(repetitions.map((repetition) => [repetition.hash, repetition]));
}

/**
 * @param {string} markerDir
 * @param {string} file
 * @param {Map<string, Repetition>} map
 */
export async function saveRepetitionsForFile(markerDir, file, map) {
  await writeShard("saveRepetitions", markerDir, file, [...map.values()]);
}

/**
 * Those of `newHashes` that have been raised often enough to block. It counts nothing, so it suits a cache hit.
 * @param {string} markerDir
 * @param {string} file
 * @param {Iterable<string>} newHashes
 */
export function getBlockingFromShard(markerDir, file, newHashes) {
  const hashes = JSON.stringify([...newHashes].filter((hash) => typeof hash === "string"));
  return asBlocking(file, call("blockingRepetitions", folder(markerDir), String(file), hashes));
}

/**
 * Counts one live review, which raised `newHashes`, and gives the concerns that now block.
 * @param {string} markerDir
 * @param {string} file
 * @param {Iterable<string>} newHashes
 */
export const updateRepetitions = async (markerDir, file, newHashes) =>
  asBlocking(file, await writeShard("updateRepetitions", markerDir, file, [...new Set(newHashes)]));

/**
 * Forgets the files that have not been reviewed for 30 days.
 * @param {string} markerDir
 */
export async function sweepStaleRepetitions(markerDir) {
  await callAsync("sweepRepetitions", [folder(markerDir)]);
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
