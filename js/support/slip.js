// Tells a callback that returns a new value from one that changes its argument and returns something by accident.

/** `a.b = …`, `a[b] ??= …` or `delete …` as the body of an arrow function. */
const ASSIGNS = /^[^{=]*=>\s*(?![\s{])[^"'`]*?(?:[\w\]]\s*(?:\?\?|\|\||&&)?=(?![=>])|\bdelete\s)/;

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/**
 * Throws if storing `result` would replace the whole value with a primitive or a part of it, by a slip.
 * @param {Function} update
 * @param {{ value: unknown, before: string | undefined }} argument What `update` got, and its JSON before the call.
 * @param {{ result: unknown, after: string | undefined }} outcome What `update` returned, and its JSON.
 */
export function refuseSlip(update, { value, before = "" }, { result, after = "" }) {
  if (!isObject(value) || result === value) return;
  const mutated = JSON.stringify(value);
  // An assignment of the value that was there already leaves no trace but in the source.
  const hasMutated = mutated !== before || ASSIGNS.test(Function.prototype.toString.call(update));
  if (!hasMutated || after.includes(mutated)) return;
  const isPart = [before, mutated].some((text) => text !== after && text.includes(after));
  if (isObject(result) && Array.isArray(result) === Array.isArray(value) && !isPart) return;
  throw Object.assign(
    new TypeError(
      "update changed its argument and returned something else, which would replace it. " +
        "Put the body in braces, as in (value) => { value.key = 1; }, or return the whole new value.",
    ),
    { code: "ERR_INVALID_RETURN_VALUE" },
  );
}
