// `log`: the newest entries, and with `--follow` those to come.

import { logPath, pairRoot } from "../state.js";
import { fs, nodePath } from "../support/builtins.js";
import { UsageError } from "./command.js";
import { calls } from "./core.js";
import { follow } from "./follow.js";
import { logTable } from "./log-table.js";
import { findProject, mentionDamage, pointingAt, projectOf } from "./project.js";
import { printJson, say } from "./terminal.js";
import { SINCE_OPTION, sinceOf } from "./time.js";

/** @import { LogEntry } from "../state/log.js" */

const DEFAULT_COUNT = 20;

/** @type {import("./command.js").Command} */
export const log = {
  summary: "Show the review log",
  usage: ["log [-n N] [--since 2h] [--file F] [--follow]"],
  details: "Oldest first. H/M/L counts high, medium and low concerns. --json prints JSON Lines.",
  options: {
    limit: {
      short: "n",
      value: "N",
      help: `The newest N entries (default: ${DEFAULT_COUNT}; all with --since)`,
    },
    since: SINCE_OPTION,
    file: { value: "F", help: "Only the entries of this file" },
    follow: { short: "f", help: "Go on printing new entries" },
  },
  examples: ["log -n 50", "log --since 2h --file src/cart.js", "log --follow --json"],
  async run(options) {
    const since = sinceOf(options.since);
    const count = countOf(options.limit) ?? (since === undefined ? DEFAULT_COUNT : Infinity);
    const outer = findProject(options);
    // Hooks log absolute paths, and people type them from the current folder or from the project's top.
    const files = options.file && [".", outer].map((folder) => nodePath.resolve(folder, options.file));
    const project = files ? projectOf(files.find(fs.existsSync) ?? files[0], outer) : outer;
    const filter = { since, files };
    /** @type {(entries: LogEntry[]) => void} */
    const show = options.json ? printJsonLines : logTable(project, options.follow);

    if (options.follow) {
      const look = (limit = Infinity) => {
        const { entries, overrun } = calls.followLog(project, limit, filter);
        if (overrun) say("The log was rotated past the last entry shown, so some may be missing.");
        show(entries);
      };
      look(count);
      say(`Following ${logPath(project)}. Press Ctrl-C to stop.`);
      return follow(pairRoot(project), look);
    }
    const { entries, damagedLines } = calls.filterLog(project, count, filter);
    show(entries);
    if (entries.length === 0 && count > 0) {
      say(`No ${options.file || options.since ? "such " : ""}entries in ${logPath(project)}.`);
    }
    mentionDamage(damagedLines, pointingAt(project, options));
  },
};

/** @param {LogEntry[]} entries */
function printJsonLines(entries) {
  for (const entry of entries) printJson(entry, 0);
}

/** @param {string | undefined} text */
function countOf(text) {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError(`-n takes a whole number, not "${text}"`);
}
