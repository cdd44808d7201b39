// `telemetry`: the summary of the local, opt-in usage log.

import { defaultTelemetryLog } from "../hooks/core.js";
import { aggregateTelemetry, isTelemetryEnabled } from "../hooks.js";
import { bundleDir, fs, nodePath } from "../support/builtins.js";
import { paint, print, printJson, printSection, say } from "./terminal.js";
import { plural } from "./text.js";

/** @type {import("./command.js").Command} */
export const telemetry = {
  summary: "Sum up the local telemetry log",
  usage: ["telemetry [--log F]"],
  details: "Counts commands, skills and bypassed gates. It needs no project, and sends nothing anywhere.",
  options: { log: { value: "F", help: "The log (default: ~/.claude/metrics/telemetry.jsonl)" } },
  examples: ["telemetry", "telemetry --log events.jsonl --json"],
  run(options) {
    if (!fs.existsSync(nodePath.join(bundleDir(), "hooks.wasm")))
      throw new Error(
        "telemetry needs the entry point hooks, which this copy lacks. Add it to vendor's --only.",
      );
    const log = nodePath.resolve(options.log ?? defaultTelemetryLog());
    const summary = aggregateTelemetry(log);
    const absence = fs.existsSync(log) ? undefined : noLog(log);
    if (options.json) {
      if (absence) say(absence);
      return printJson(summary);
    }
    if (absence) return print(absence);

    print(paint("bold", `${plural(summary.total_events, "event")} in ${log}`));
    section("Commands that users typed", usage(summary.command_usage, "/"));
    section("Skills, whoever invoked them", usage(summary.skill_usage, ""));
    section(
      "Gates",
      Object.entries(summary.gates).map(
        ([name, { fired, bypassed, bypass_rate: rate }]) =>
          `${name}: ${bypassed} of ${fired + bypassed} bypassed (${(rate * 100).toFixed(1)}%)`,
      ),
    );
  },
};

/** @param {string} log */
const noLog = (log) =>
  `No events: ${log} does not exist. Telemetry is ${isTelemetryEnabled() ? "on" : "off"}, and nothing leaves this machine.`;

/**
 * Sorted again, because an object puts names that are numbers first.
 * @type {(counts: Record<string, number>, prefix: string) => string[]}
 */
const usage = (counts, prefix) =>
  Object.entries(counts)
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => `${prefix}${name}: ${count}`);

/** @type {(title: string, lines: string[]) => void} */
const section = (title, lines) => printSection(title, lines.length > 0 ? lines : ["none"]);
