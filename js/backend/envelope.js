// The envelope: a call's value or error, and the errors that it went on after, as both bindings deliver them.

import { TABLE_HASH } from "../generated/constants.js";
import { debug, messageOf, warn } from "../support/report.js";
import { abortError } from "../support/wait.js";

/** @import { Envelope, JsonText } from "../generated/calls.js" */

/** @typedef {string | number | boolean | null | undefined | Uint8Array} Argument */

/**
 * One of the two bindings, ready for calls.
 * @typedef {object} Binding
 * @property {"native" | "wasm"} backend
 * @property {string} path The file that it was loaded from.
 * @property {(name: string, args: Argument[]) => Envelope} call
 * @property {(name: string, args: Argument[], signal?: AbortSignal) => Promise<Envelope>} callAsync
 */

/** A caller's value as the JSON text that Rust gets. Like `JSON.stringify`, it gives `undefined` for a function. */
export const toJson = /** @type {(value: unknown) => JsonText} */ (JSON.stringify);

/**
 * A binary with another call table would read our arguments in the wrong places.
 * @param {string | undefined} version
 */
export function checkVersion(version) {
  const ours = `${VERSION}+${TABLE_HASH}`;
  if (version !== ours) throw new Error(`it is version ${version}, and this package is ${ours}`);
}

/** @type {(name: string, cause: unknown) => Error} */
export const panicked = (name, cause) =>
  new Error(`codex-pair-state hit a bug of its own in ${name}: ${messageOf(cause)}`, { cause });

/**
 * Parses what a binding returned. A large string follows the JSON after a NUL, unescaped.
 * @param {string} text
 */
export function parseEnvelope(text) {
  const end = text.indexOf("\0");
  return end < 0 ? JSON.parse(text) : { ...JSON.parse(text.slice(0, end)), value: text.slice(end + 1) };
}

/**
 * Returns the call's value, or throws its error.
 * @param {Envelope} envelope
 * @param {AbortSignal} [signal]
 */
export function open({ value, error, log, warnings }, signal) {
  log?.forEach(debug);
  warnings?.forEach(warn);
  if (!error) return value;
  const [message, details] = error;
  if (details.code === "ABORT_ERR") throw abortError(signal);
  const properties = Object.entries(details).filter(([, value]) => value !== null);
  const Class = details.code === "ERR_INVALID_ARG_VALUE" ? TypeError : Error;
  throw Object.assign(new Class(message), Object.fromEntries(properties));
}
