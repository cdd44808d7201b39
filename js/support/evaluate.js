import { builtin, fs, nodePath } from "./builtins.js";

/**
 * Runs one of our own CommonJS files and gives its exports, a millisecond sooner than `require` would.
 * @param {string} filename
 * @returns {any}
 */
export function evaluate(filename) {
  const module = { exports: {}, path: nodePath.dirname(filename) };
  const source = `${fs.readFileSync(filename, "utf8")}//# sourceURL=codex-pair-state`;
  let run;
  try {
    run = new Function("module", "require", source);
  } catch {
    // Node may run with --disallow-code-generation-from-strings.
    run = builtin("node:vm").compileFunction(source, ["module", "require"]);
  }
  run(module, builtin);
  return module.exports;
}
