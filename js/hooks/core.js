// Connects `/hooks` to the core, and checks the kinds of argument that only its functions take.

import wasm from "wasm:hooks";
import { connect } from "../backend/connect.js";
import { hooksCalls } from "../generated/calls.js";
import { checkString, wrongArgument } from "../support/arguments.js";
import { homeDir, nodePath } from "../support/builtins.js";
import { checkPath } from "../support/paths.js";

export const { calls } = connect(hooksCalls, wasm);

export const defaultTelemetryLog = () => nodePath.join(homeDir(), ".claude", "metrics", "telemetry.jsonl");

/**
 * `checkPath` for a helper that never throws because of a file.
 * @type {(name: string, path: unknown) => string}
 */
export const checkAnyPath = (name, path) => checkPath(name, path, true);

/**
 * A path that is only matched against patterns, so it is not made absolute. Its separators become `/`.
 * @param {unknown} path
 */
export const spelledPath = (path) =>
  (path instanceof URL ? checkPath("path", path) : checkString("path", path)).replaceAll(nodePath.sep, "/");

/**
 * Where a path from the agent's JSON leads, or `undefined` if no file can be there.
 * @param {unknown} path
 */
export const locate = (path) =>
  (path ?? "") === "" || (typeof path === "string" && /[\0\p{Surrogate}]/u.test(path))
    ? undefined
    : checkAnyPath("path", path);

/**
 * @template T
 * @param {string} name
 * @param {T} value
 */
export function checkObject(name, value) {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw wrongArgument(name, "an object", value);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function checkFinite(name, value) {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  throw wrongArgument(name, "a number", value);
}
