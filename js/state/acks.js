import { checkString } from "../internal/arguments.js";
import { call, callQuietly, folder } from "./core.js";

/**
 * Every acknowledged concern, by its hash.
 * @param {string} markerDir
 * @returns {Record<string, { reason: string, ts: string }>}
 */
export const readAcks = (markerDir) => callQuietly({}, "readAcks", markerDir);

/**
 * Acknowledges a concern. It throws if it cannot.
 * @param {string} markerDir
 * @param {string} hash
 * @param {{ reason: string }} ack
 */
export function addAck(markerDir, hash, { reason }) {
  call("addAck", folder(markerDir), String(hash), JSON.stringify(hash), JSON.stringify(reason));
}

/**
 * Withdraws an acknowledgement. It throws if it cannot.
 * @param {string} markerDir
 * @param {string} hash
 * @returns {boolean} Whether there was one.
 */
export const removeAck = (markerDir, hash) =>
  call("removeAck", folder(markerDir), checkString("hash", hash), JSON.stringify(hash));
