// Writes the front: `js/state/front.js` with the function that it imports, and one line for each other export of the root entry.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { ROOT } from "./run.js";

/**
 * @param {string} bodyPath The built `state.cjs`.
 * @returns {Promise<string>}
 */
export async function frontOf(bodyPath) {
  const body = createRequire(import.meta.url)(bodyPath);
  // These import what the build generates, so they cannot load before it has.
  /** @type {Record<string, (dir: string) => string>} */
  const places = await import("../../js/state/places.js");
  const { maxLogBytes, quotaPauseTtl, failuresPauseTtl } = await import("../../js/support/variables.js");
  /** @type {Record<string, typeof maxLogBytes>} */
  const variables = {
    MAX_LOG_BYTES: maxLogBytes,
    QUOTA_PAUSE_TTL_MS: quotaPauseTtl,
    FAILURES_PAUSE_TTL_MS: failuresPauseTtl,
  };

  const head = ["state/front.js", "support/evaluate.js"]
    .map((name) => readFileSync(join(ROOT, "js", name), "utf8"))
    .join("")
    .replace(/^(import .* from "\..*|export \{.*\};)\n/gm, "")
    .replace("\n\n\n", "\n\n")
    .replace("export function", "function")
    .replace(/^ *(\/\*\* @.*\*\/|\/\/ @ts-.*)\n/gm, "")
    .replace(/\/\*\* @type .*? \*\/ (?:\((.*?)\))?/g, "$1");

  /** @type {Record<"constants" | "paths" | "functions", string[]>} */
  const groups = { constants: [], paths: [], functions: [] };
  for (const [name, value] of Object.entries(body)) {
    /** @type {(group: keyof typeof groups, code: string) => unknown} */
    const add = (group, code) => groups[group].push(`export const ${name} = ${code};\n`);
    if (head.includes(`export const ${name} `)) continue;
    if (name in variables)
      add("constants", `variable("${variables[name].name}", ${variables[name].fallback})`);
    else if (typeof value !== "function") add("constants", JSON.stringify(value));
    else if (name in places) add("paths", `(dir) => below(dir, "${places[name]("").replaceAll(sep, "/")}")`);
    else {
      const call = value.constructor.name === "AsyncFunction" ? "callAsync" : "call";
      // V8 only skims these, where it would parse arrow functions in full.
      groups.functions.push(`export function ${name}(...args) { return ${call}("${name}", args); }\n`);
    }
  }
  return [`${head.trimEnd()}\n`, ...Object.values(groups).map((lines) => lines.join(""))].join("\n");
}
