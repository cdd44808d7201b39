// Turns a caller's value into JSON text, and refuses one that would not read back the same.

import { wrongArgument } from "./arguments.js";

/** @param {unknown} value */
const tagOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);

/** @type {Record<string, string>} */
const ADVICE = {
  Set: "Store an array, as in [...set].",
  Map: "Store an object, as in Object.fromEntries(map).",
  Number: "Store a finite number or null. Arithmetic on a missing value gives NaN.",
  BigInt: "Store a number or a string.",
  Date: "Store a valid date or null.",
  Undefined: "Store null, or remove it.",
};

/**
 * Whether `JSON.stringify` keeps what `value` says. It would turn NaN into `null`, and a Map into `{}`.
 * @param {unknown} value
 */
function survives(value) {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean";
  return value === null || Array.isArray(value) || tagOf(value) === "Object";
}

/**
 * JSON drops a named property of an array, which code sets when it has `[]` where it expects `{}`.
 * Those of a regular expression's match are not the caller's own.
 * @param {unknown[]} array
 */
const hasNamedProperty = (array) =>
  Object.values(array).length > array.length && !("index" in array && "input" in array);

/**
 * @param {string} name
 * @param {unknown[]} array
 */
function lostProperty(name, array) {
  const error = wrongArgument(name, "JSON", array);
  const key = JSON.stringify(Object.keys(array).at(-1));
  error.message += `. JSON would lose ${key} on an array. Replace the array with an object.`;
  return error;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function notJson(name, value) {
  const error = wrongArgument(name, "JSON", value);
  error.message += `. ${ADVICE[tagOf(value)] ?? "Store plain objects, arrays, strings, numbers, booleans and null."}`;
  return error;
}

/**
 * `value` as JSON text. A property that is `undefined` is left out, and `toJSON` is called.
 * @param {string} name
 * @param {unknown} value
 * @param {readonly number[]} [infinities] The infinite numbers that `value` may hold, because it was parsed from a
 *   text with numbers such as `1e999`. They are written in that form.
 */
export function checkJson(name, value, infinities = []) {
  const allowed = new Map([Infinity, -Infinity].map((it) => [it, infinities.filter((n) => n === it).length]));
  // A replacer cannot write a number that JavaScript lacks, so it writes a string that is replaced afterwards.
  const placeholder = `infinite ${Math.random()}`;
  const nameOf = (/** @type {string} */ key) => (key === "" ? name : `${JSON.stringify(key)} in ${name}`);
  let json;
  try {
    json = JSON.stringify(value, function (key, part) {
      if (Array.isArray(part) && hasNamedProperty(part)) throw lostProperty(nameOf(key), part);
      // The `toJSON` of an invalid date has given this.
      if (part === null && tagOf(this[key]) === "Date") throw notJson(nameOf(key), this[key]);
      if (survives(part) || (part === undefined && !Array.isArray(this))) return part;
      const left = allowed.get(part);
      if (!left) throw notJson(nameOf(key), part);
      allowed.set(part, left - 1);
      return placeholder + (part < 0 ? "-" : "+");
    });
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    throw wrongArgument(name, "less deeply nested", value);
  }
  if (json === undefined) throw notJson(name, value);
  if (infinities.length === 0) return json;
  return json.replaceAll(`"${placeholder}+"`, "1e999").replaceAll(`"${placeholder}-"`, "-1e999");
}
