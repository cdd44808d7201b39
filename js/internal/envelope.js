// The outcome of a call, as both bindings deliver it.

import { debug } from "./report.js";
import { abortError } from "./wait.js";

/** @typedef {string | number | boolean | null | undefined | Uint8Array} Argument */

/**
 * @typedef {object} Envelope
 * @property {any} [value]
 * @property {{ code: string, message: string }} [error]
 * @property {string[]} [notes] Errors that a best-effort function hid.
 */

/**
 * One of the two bindings, ready for calls.
 * @typedef {object} Binding
 * @property {"native" | "wasm"} backend
 * @property {string} path The file that it was loaded from.
 * @property {(name: string, args: Argument[]) => Envelope} call
 * @property {(name: string, args: Argument[], signal?: AbortSignal) => Promise<Envelope>} callAsync
 */

/**
 * Returns the call's value, or throws its error.
 * @param {Envelope} envelope
 * @param {AbortSignal} [signal]
 */
export function open({ value, error, notes }, signal) {
  notes?.forEach(debug);
  if (!error) return value;
  if (error.code === "ABORT_ERR") throw abortError(signal);
  const { message, ...properties } = error;
  throw Object.assign(new (error.code === "ERR_INVALID_ARG_VALUE" ? TypeError : Error)(message), properties);
}
