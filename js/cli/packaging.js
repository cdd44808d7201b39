// `vendor`: a copy of the package, for a plugin that ships without node_modules.

import { UsageError } from "./command.js";
import { print, printJson } from "./terminal.js";
import { plural } from "./text.js";
import { vendor as writeCopy } from "./vendor.js";

/** @type {import("./command.js").Command} */
export const vendor = {
  summary: "Write a copy of this package that needs no install",
  usage: ["vendor DIR"],
  details: "The copy is JavaScript and WASM. DIR must be new, empty or an older copy. It needs no project.",
  maxOperands: 1,
  examples: ["vendor scripts/vendor/codex-pair-state"],
  run(options, [target]) {
    if (!target) throw new UsageError("name the folder for the copy: vendor DIR");
    const copy = writeCopy(target);
    if (options.json) return printJson(copy);
    print(`Wrote ${plural(copy.files.length, "file")} to ${copy.dir}.`);
    print("Commit them, and import from state.mjs in that folder.");
  },
};
