// `log`: the newest entries, and with `--follow` those to come.

import { realPath } from "../internal/arguments.js";
import { nodePath } from "../internal/builtins.js";
import { logPath, readLog } from "../state.js";
import { UsageError } from "./command.js";
import { follow } from "./follow.js";
import { logTable } from "./log-table.js";
import { commandLine, findProject } from "./project.js";
import { printJson, say } from "./terminal.js";
import { plural } from "./text.js";
import { parseSince, timeOf } from "./time.js";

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
    since: { value: "WHEN", help: "From 90s, 30m, 2h, 7d or 1w ago, or from an ISO date" },
    file: { value: "F", help: "Only the entries of this file" },
    follow: { short: "f", help: "Go on printing new entries" },
  },
  examples: ["log -n 50", "log --since 2h --file src/cart.js", "log --follow --json"],
  async run(options) {
    const since = options.since === undefined ? undefined : earliest(options.since);
    const count = countOf(options.limit) ?? (since === undefined ? DEFAULT_COUNT : Infinity);
    const project = findProject(options);
    const isOfFile = fileFilter(project, options.file);
    /** @type {(entries: LogEntry[]) => void} */
    const show = options.json ? printJsonLines : logTable(project, options.follow);

    if (options.follow) {
      let isBacklog = true;
      return follow(logPath(project), ({ entries, overrun }) => {
        if (overrun) say("The log was rotated past the last entry shown, so some may be missing.");
        const wanted = entries.filter(
          (entry) => isOfFile(entry) && (since === undefined || timeOf(entry.timestamp) >= since),
        );
        show(isBacklog ? last(count, wanted) : wanted);
        if (isBacklog) say(`Following ${logPath(project)}. Press Ctrl-C to stop.`);
        isBacklog = false;
      });
    }
    const { entries, damagedLines } = newestEntries(project, count, isOfFile, since);
    show(entries);
    if (entries.length === 0 && count > 0) {
      say(`No ${options.file || options.since ? "such " : ""}entries in ${logPath(project)}.`);
    }
    if (damagedLines > 0) {
      say(`Passed over ${plural(damagedLines, "damaged line")}. See: ${commandLine("doctor", options)}`);
    }
  },
};

/**
 * The newest `count` entries that are `wanted`, oldest first. It reads about as far back as it must.
 * @param {string} project
 * @param {number} count
 * @param {(entry: LogEntry) => boolean} wanted
 * @param {number} [since]
 */
function newestEntries(project, count, wanted, since) {
  for (let limit = count; ; limit *= 16) {
    const { entries, damagedLines } = readLog(project, { limit, since });
    const found = entries.filter(wanted);
    if (found.length >= count || entries.length < limit) return { entries: last(count, found), damagedLines };
  }
}

/** @type {(count: number, entries: LogEntry[]) => LogEntry[]} */
const last = (count, entries) => entries.slice(Math.max(0, entries.length - count));

/** @param {LogEntry[]} entries */
function printJsonLines(entries) {
  for (const entry of entries) printJson(entry, 0);
}

/** @param {string} text */
function earliest(text) {
  const time = parseSince(text);
  if (!Number.isNaN(time)) return Math.max(0, Math.floor(time));
  throw new UsageError(`--since takes a duration such as 30m, 2h or 7d, or an ISO date, not "${text}"`);
}

/** @param {string | undefined} text */
function countOf(text) {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError(`-n takes a whole number, not "${text}"`);
}

/**
 * Hooks log absolute paths, and people type them from the current folder or from the project's top.
 * @type {(project: string, file: string | undefined) => (entry: LogEntry) => boolean}
 */
function fileFilter(project, file) {
  if (file === undefined) return () => true;
  const meant = [nodePath.resolve(file), nodePath.resolve(project, file)].map(canonical);
  const names = meant.map((path) => nodePath.basename(path));
  return ({ file }) =>
    typeof file === "string" &&
    names.includes(nodePath.basename(file)) &&
    meant.includes(canonical(nodePath.resolve(project, file)));
}

/**
 * One spelling for a file, whichever linked folder leads to it, and though it may be gone.
 * @param {string} path
 */
const canonical = (path) => nodePath.join(realPath(nodePath.dirname(path)), nodePath.basename(path));
