// `store`: what a hook has kept in its store.

import { toJson } from "../backend/envelope.js";
import { locate } from "../store/options.js";
import { printable } from "../support/report.js";
import { UsageError } from "./command.js";
import { calls } from "./core.js";
import { columns, paint, print, printJson } from "./terminal.js";
import { clip } from "./text.js";
import { span } from "./time.js";

/** A line of the listing keeps at least this much, however narrow the terminal. */
const MIN_WIDTH = 20;

/** @type {import("./command.js").Command} */
export const store = {
  summary: "Show the scopes, keys, values and ages of a hook's store",
  usage: ["store NAME [--dir DIR] [--session ID]"],
  details: "NAME is the one that the hook gives to openStore. It needs no project, and changes nothing.",
  options: {
    dir: { value: "DIR", help: "Where stores live (default: the user's folder for state)" },
    session: { value: "ID", help: "Only this session, in any project" },
  },
  maxOperands: 1,
  examples: ["store my-plugin", "store my-plugin --dir ./data --json"],
  run(options, [name]) {
    if (name === undefined) throw new UsageError("give the name of a store: store NAME");
    const { dir } = locate(options.dir);
    const rows = calls.readStore(dir, toJson(name), options.session && toJson(options.session));
    if (options.json) return printJson(rows);
    if (rows.length === 0) {
      const where = options.session ? ` for the session ${JSON.stringify(options.session)}` : "";
      return print(`The store ${JSON.stringify(name)} in ${dir} has no keys${where}.`);
    }
    for (const [index, { scope, key, value, ageMs }] of rows.entries()) {
      if (scope !== rows[index - 1]?.scope) print(paint("bold", scope));
      const age = `  (${span(ageMs)} ago)`;
      const text = printable(`${key}: ${JSON.stringify(value)}`);
      const width = Math.max(MIN_WIDTH, columns() - age.length - 2);
      // Measuring a value of megabytes would take minutes, so it is first cut to far more than can show.
      const shown = width === Infinity ? text : clip(text.slice(0, 20 * width), width);
      print(`  ${shown}`, paint("dim", age));
    }
  },
};
