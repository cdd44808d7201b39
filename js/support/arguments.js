// Checks callers' arguments. A wrong one is a TypeError that names it.

import { builtin } from "./builtins.js";
import { debug } from "./report.js";

/**
 * @param {string} name
 * @param {string} expected
 * @param {unknown} actual
 */
export function wrongArgument(name, expected, actual) {
  const shown = builtin("node:util").inspect(actual, {
    depth: -1,
    maxStringLength: 40,
    breakLength: Infinity,
  });
  const error = new TypeError(`${name} must be ${expected}, but is ${shown}`);
  return Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function checkString(name, value) {
  if (typeof value !== "string") throw wrongArgument(name, "a string", value);
  return value;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function checkFunction(name, value) {
  if (typeof value !== "function") throw wrongArgument(name, "a function", value);
}

/**
 * A string as it is, and any view of bytes as a Uint8Array.
 * @param {string} name
 * @param {unknown} value
 */
export function checkData(name, value) {
  if (typeof value === "string") return value;
  if (!ArrayBuffer.isView(value)) throw wrongArgument(name, "a string or bytes", value);
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

/**
 * An optional second argument. `.map` passes an index in its place, which counts as none.
 * @template T
 * @param {T} value
 */
export const unlessIndex = (value) => (typeof value === "number" ? undefined : value);

/**
 * An optional options object. What it has besides the `known` options is ignored.
 * @template {object} T
 * @param {T | undefined} options
 * @param {(keyof T & string)[]} known
 * @returns {Partial<T>}
 */
export function checkOptions(options, ...known) {
  for (const name of unknownOptions(options, known))
    debug(`ignoring the unknown option ${name}. Known: ${known.join(", ")}`);
  return options ?? {};
}

/**
 * Like `checkOptions`, for options that narrow what a call touches. Ignoring a misspelled one would widen that.
 * @template {object} T
 * @param {T | undefined} options
 * @param {(keyof T & string)[]} known
 * @returns {Partial<T>}
 */
export function checkExactOptions(options, ...known) {
  const [unknown] = unknownOptions(options, known);
  if (unknown !== undefined) throw wrongArgument("an option", `one of ${known.join(", ")}`, unknown);
  return options ?? {};
}

/**
 * @param {unknown} options
 * @param {string[]} known
 */
function unknownOptions(options, known) {
  if (options === undefined || options === null) return [];
  if (typeof options !== "object") throw wrongArgument("options", "an object", options);
  return Object.keys(options).filter((name) => !known.includes(name));
}

/**
 * An optional number from 0 up to `max`.
 * @param {string} name
 * @param {unknown} value
 * @param {{ max?: number, whole?: boolean }} [bounds]
 */
export function checkNumber(name, value, { max = Infinity, whole = false } = {}) {
  if (value === undefined) return value;
  if (typeof value === "number" && value >= 0 && value <= max && (!whole || Math.floor(value) === value))
    return value;
  throw wrongArgument(
    name,
    `a ${whole ? "whole " : ""}number from 0${max < Infinity ? ` to ${max}` : " up"}`,
    value,
  );
}

/**
 * An optional boolean.
 * @param {string} name
 * @param {unknown} value
 */
export function checkFlag(name, value) {
  if (value === undefined || typeof value === "boolean") return value;
  throw wrongArgument(name, "true or false", value);
}

/**
 * Optional permission bits. The whole `mode` of a `stat` will do.
 * @param {unknown} mode
 */
export function checkMode(mode) {
  const bits = checkNumber("mode", mode, { max: 0o177777, whole: true });
  return bits === undefined ? undefined : bits & 0o7777;
}

/**
 * The option `followSymlinks`, in the form that Rust takes.
 * @param {unknown} value
 */
export const checkLinks = (value) => (checkFlag("followSymlinks", value) === false ? "refuse" : "follow");

/**
 * An optional AbortSignal.
 * @param {AbortSignal | undefined} signal
 */
export function checkSignal(signal) {
  if (signal === undefined || typeof signal?.addEventListener === "function") return signal;
  throw wrongArgument("signal", "an AbortSignal", signal);
}

/**
 * Refuses a promise from a sync function's callback, which would go on running after the lock was released.
 * @template T
 * @param {string} name
 * @param {T} result
 */
export function checkSyncResult(name, result) {
  if (typeof Object(result).then !== "function") return result;
  throw new TypeError(`${name} returned a promise, which a sync function cannot wait for`);
}
