import { toJson } from "../backend/envelope.js";
import { checkString } from "../support/arguments.js";
import { calls, folder, ifFolder } from "./core.js";

/**
 * Every acknowledged concern, by its hash.
 * @param {string} markerDir
 * @returns {Record<string, { reason: string, ts: string }>}
 */
export const readAcks = (markerDir) => ifFolder(markerDir, calls.readAcks) ?? {};

/**
 * Acknowledges a concern. It throws if it cannot.
 * @param {string} markerDir
 * @param {string} hash
 * @param {{ reason: string }} ack
 */
export function addAck(markerDir, hash, { reason }) {
  calls.addAck(folder(markerDir), String(hash), toJson(hash), toJson(reason));
}

/**
 * Withdraws an acknowledgement. It throws if it cannot.
 * @param {string} markerDir
 * @param {string} hash
 * @returns {boolean} Whether there was one.
 */
export const removeAck = (markerDir, hash) =>
  calls.removeAck(folder(markerDir), checkString("hash", hash), toJson(hash));
