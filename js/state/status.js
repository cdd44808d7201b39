import { calls, folder } from "./core.js";

/**
 * @typedef {object} Status
 * @property {import("./pause.js").PauseInfo | null} pause
 * @property {number} failures As it was together with `pause`.
 * @property {import("./inflight.js").InflightLock[]} inflight
 * @property {number} acks
 * @property {number} cacheEntries
 * @property {number} logBytes
 */

/**
 * @param {string} markerDir
 * @returns {Status}
 */
export const readStatus = (markerDir) => calls.readStatus(folder(markerDir));
