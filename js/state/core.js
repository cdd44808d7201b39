// The Rust calls behind the root entry.

import wasm from "wasm:state";
import { connect } from "../backend/connect.js";
import { stateCalls } from "../generated/calls.js";
import { checkString } from "../support/arguments.js";
import { absolute } from "../support/paths.js";
import { quietly } from "../support/report.js";

export const { binding, calls, asyncCalls } = connect(stateCalls, wasm);

/**
 * A project's folder, absolute so that a later `chdir` cannot move it. A wrong argument throws.
 * @param {string} markerDir
 */
export const folder = (markerDir) => absolute(checkString("markerDir", markerDir));

/**
 * A call on a project that must never break a hook: a wrong `markerDir` gives `undefined`.
 * It takes the call's arguments and not a closure, which webpack's minifier would move in here and get wrong.
 * @template {unknown[]} Args
 * @template T
 * @param {string} markerDir
 * @param {(dir: string, ...args: Args) => T} call
 * @param {Args} args
 */
export function ifFolder(markerDir, call, ...args) {
  const dir = quietly(() => folder(markerDir));
  return dir === undefined ? undefined : call(dir, ...args);
}
