import { debug } from "../support/report.js";

/**
 * What a failed write comes to: `false` with `failOpen`, unless the caller is at fault or has aborted.
 * @param {any} error
 * @param {boolean | undefined} failOpen
 */
export function failedWrite(error, failOpen) {
  if (!failOpen || error instanceof TypeError || error.code === "ABORT_ERR") throw error;
  debug(error);
  return false;
}
