// The root entry's way to the core.

import wasm from "wasm:state";
import { checkString } from "../internal/arguments.js";
import { connect } from "../internal/backend.js";
import { nodePath } from "../internal/builtins.js";
import { quietly } from "../internal/report.js";

export const { binding, call, callAsync } = connect(wasm);

/** The last result of `folder`. Resolving it again would be a third of a cheap call. */
let known = /** @type {string} */ (nodePath.sep);

/**
 * A project's folder, absolute so that a later `chdir` cannot move it. A wrong argument throws.
 * @param {string} markerDir
 */
export function folder(markerDir) {
  if (markerDir !== known) known = nodePath.resolve(checkString("markerDir", markerDir));
  return known;
}

/**
 * A sync call on a project that must never break a hook: a wrong `markerDir` gives `fallback`.
 * @template T
 * @param {T} fallback
 * @param {string} name
 * @param {string} markerDir
 * @param {import("../internal/envelope.js").Argument[]} args
 * @returns {any}
 */
export function callQuietly(fallback, name, markerDir, ...args) {
  const dir = quietly(() => folder(markerDir));
  return dir === undefined ? fallback : call(name, dir, ...args);
}
