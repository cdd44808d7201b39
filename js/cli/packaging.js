// `adopt` and `vendor`: the subcommands that put this package into a plugin.

import { adopt as writeFront } from "./adopt.js";
import { UsageError } from "./command.js";
import { print, printJson } from "./terminal.js";
import { plural } from "./text.js";
import { vendor as writeCopy } from "./vendor.js";

/** @type {import("./command.js").Command} */
export const adopt = {
  summary: "Replace a plugin's state.mjs with this package's front",
  usage: ["adopt FILE [--vendor DIR] [--force]"],
  details:
    "FILE becomes a short module that loads the package when it is needed, with its types beside it. " +
    "If a compiler writes your state.mjs, name its .mts or .ts source.",
  options: {
    vendor: { value: "DIR", help: "Load the copy in DIR, not the installed package" },
    force: { help: "Replace FILE even if it exports a name that this package lacks" },
  },
  maxOperands: 1,
  examples: ["adopt scripts/lib/state.mjs", "adopt scripts/lib/state.mts --vendor vendor/state"],
  run(options, [target]) {
    if (!target) throw new UsageError("name the plugin's state module: adopt FILE");
    const { file, types, pluginRoot } = writeFront(target, options);
    if (options.json) return printJson({ file });
    print(
      types ? `Wrote ${file}, and its types to ${types}.` : `Wrote ${file}. Build the plugin to compile it.`,
    );
    if (pluginRoot) print(`The plugin's version is read in ${pluginRoot}.`);
    else print("No manifest lies above it, so the plugin's version is read in CLAUDE_PLUGIN_ROOT.");
  },
};

/** @type {import("./command.js").Command} */
export const vendor = {
  summary: "Write a copy of this package that needs no install",
  usage: ["vendor DIR [--only LIST] [--addons LIST]"],
  details: "DIR must be new, empty or an older copy, whose options stay unless you give others.",
  options: {
    only: { value: "LIST", help: "Only these entry points, such as state,fs,cli (default: all)" },
    addons: { value: "LIST", help: "Native addons, such as darwin-arm64, or all (default: none)" },
  },
  maxOperands: 1,
  examples: ["vendor vendor/state --only state", "vendor vendor/state --addons linux-x64-gnu,darwin-arm64"],
  run(options, [target]) {
    if (!target) throw new UsageError("name the folder for the copy: vendor DIR");
    const copy = writeCopy(target, options);
    if (options.json) return printJson(copy);
    print(`Wrote ${plural(copy.files.length, "file")} to ${copy.dir}.`);
    print("Commit them. Import an entry point from that folder, or pass the folder to adopt --vendor.");
  },
};
