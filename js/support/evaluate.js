import { builtin, fs } from "./builtins.js";

// Runs one of our own CommonJS files, a millisecond sooner than `require` and half a one sooner than `node:vm`.
/** @type {(filename: string, path: string) => any} */
export function evaluate(filename, path) {
  const module = { exports: {}, path };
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
