// The rules for the callback of `updateJson`, `store.update` and `updateGuardState`.
//
// A callback may return the new value or change its argument. An arrow function without braces does both by
// accident, and storing its result would replace the whole value. These rules look at values only, never at source.

import { wrongArgument } from "./arguments.js";
import { checkJson } from "./json.js";

const RESULT = "the result of update";
const USE_BRACES =
  "To change the argument, put the body in braces, as in (value) => { value.key = 1; }. Or return the whole new value.";

/** @type {(value: unknown) => value is object} */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {string} message */
const refusal = (message) => Object.assign(new TypeError(message), { code: "ERR_INVALID_RETURN_VALUE" });

/**
 * Every object and array in freshly parsed JSON, itself included, and every infinite number.
 * @param {unknown} value
 */
function contentsOf(value) {
  /** @type {object[]} */
  const objects = [];
  /** @type {number[]} */
  const infinities = [];
  /** @param {unknown} part */
  const add = (part) => {
    if (isObject(part)) objects.push(part);
    else if (part === Infinity || part === -Infinity) infinities.push(part);
  };
  add(value);
  // The loop also visits what is added meanwhile.
  for (const object of objects) Object.values(object).forEach(add);
  return { objects, infinities };
}

/**
 * Whether `part` is anywhere inside `value`, which may have cycles by now.
 * @param {unknown} value
 * @param {unknown} part
 */
function contains(value, part) {
  const seen = new Set([value]);
  for (const object of seen)
    for (const inner of Object.values(Object(object))) if (isObject(inner)) seen.add(inner);
  return seen.has(part);
}

/**
 * Records what `array.splice` returns: the removed items, which look like any other new array.
 * @param {unknown[]} array
 * @returns {() => unknown[]} Ends the recording, and gives the results.
 */
function recordSplices(array) {
  /** @type {unknown[]} */
  const results = [];
  Object.defineProperty(array, "splice", {
    configurable: true,
    value(/** @type {[number, number]} */ ...args) {
      results.push(Array.prototype.splice.apply(this, args));
      return results.at(-1);
    },
  });
  return () => {
    Reflect.deleteProperty(array, "splice");
    return results;
  };
}

/** One call of a callback. Create it just before the call, and pass what the callback returned to `finish`. */
export class UpdateCall {
  #update;
  #argument;
  #before;
  #stopRecording;

  /**
   * @param {Function} update
   * @param {unknown} argument Freshly parsed JSON, or `undefined` for an absent value.
   */
  constructor(update, argument) {
    this.#update = update;
    this.#argument = argument;
    this.#before = contentsOf(argument);
    this.#stopRecording = Array.isArray(argument) ? recordSplices(argument) : () => [];
  }

  /** The argument as JSON text, in the same form as `finish` gives. Ask before the callback changes it. */
  argumentJson() {
    const { infinities } = this.#before;
    return infinities.length > 0
      ? checkJson("the value", this.#argument, infinities)
      : /** @type {string | undefined} */ (JSON.stringify(this.#argument));
  }

  /**
   * The value to store and its JSON text, which are `undefined` if an absent value stays absent.
   * @param {unknown} returned
   * @returns {{ result: any, json: string | undefined }}
   */
  finish(returned) {
    const spliced = this.#stopRecording();
    const argument = this.#argument;
    const result = returned === undefined ? argument : returned;
    if (result === undefined) {
      // A default parameter does not count towards `length`, and we never see the object that it made.
      if (this.#update.length > 0) return { result, json: undefined };
      throw refusal(
        "update returned nothing for an absent value, so there is nothing to store. " +
          "Pass the option initial, as in { initial: {} }, in place of a default parameter. Or return the new value.",
      );
    }
    const json = checkJson(RESULT, result, this.#before.infinities);
    if (isObject(argument) && result !== argument) this.#checkReplacement(result, json, spliced);
    return { result, json };
  }

  /**
   * @param {unknown} result What is to replace an object or an array.
   * @param {string} json
   * @param {unknown[]} spliced
   */
  #checkReplacement(result, json, spliced) {
    const [kind, bracket] = Array.isArray(this.#argument) ? ["an array", "["] : ["an object", "{"];
    if (!json.startsWith(bracket)) {
      const { message } = wrongArgument(RESULT, `${kind}, as its argument is`, result);
      throw refusal(`${message}. ${USE_BRACES} To store another kind of value, use set or writeFileAtomic.`);
    }
    if (spliced.includes(result))
      throw refusal(
        `update returned the items that splice removed. ${USE_BRACES} To keep a range, use slice.`,
      );
    if (this.#before.objects.some((object) => object === result) || contains(this.#argument, result))
      throw refusal(
        `update returned a part of its argument. ${USE_BRACES} To keep only that part, return a copy.`,
      );
  }
}
