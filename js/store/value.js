import { wrongArgument } from "../support/arguments.js";

/**
 * Whether `JSON.stringify` keeps what `value` says. It would turn NaN into `null`, and a Map into `{}`.
 * @param {unknown} value
 */
function survives(value) {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return typeof value === "string" || typeof value === "boolean";
  return (
    value === null || Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]"
  );
}

/**
 * `value` as JSON text. A property that is `undefined` is left out, and `toJSON` has its say.
 * @param {string} name
 * @param {unknown} value
 */
export function checkJson(name, value) {
  try {
    const json = JSON.stringify(value, function (key, part) {
      if (survives(part) || (part === undefined && !Array.isArray(this))) return part;
      throw wrongArgument(key === "" ? name : `${JSON.stringify(key)} in ${name}`, "JSON", part);
    });
    if (json !== undefined) return json;
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    throw wrongArgument(name, "less deeply nested", value);
  }
  throw wrongArgument(name, "JSON", value);
}
