import { homeDir, nodePath } from "../support/builtins.js";
import { checkPath } from "../support/paths.js";
import { quietly } from "../support/report.js";
import { calls, defaultTelemetryLog } from "./core.js";

/**
 * @typedef {object} TelemetrySummary
 * @property {number} total_events
 * @property {Record<string, number>} command_usage Most used first.
 * @property {Record<string, number>} skill_usage Most used first.
 * @property {Record<string, { fired: number, bypassed: number, bypass_rate: number }>} gates
 */

/**
 * Whether `~/.claude/telemetry.json` has `"enabled": true`. Anything else gives `false`, an error too.
 * @returns {boolean}
 */
export function isTelemetryEnabled() {
  const home = quietly(homeDir) ?? "";
  // A relative home would let the project in the current folder consent for the user.
  return nodePath.isAbsolute(home) && calls.isTelemetryEnabled(nodePath.resolve(home));
}

/**
 * Sums up a telemetry log of any size. A line that is not a JSON object is skipped, and a missing log is empty.
 * @param {string | URL} [logPath] By default `~/.claude/metrics/telemetry.jsonl`.
 * @returns {TelemetrySummary}
 */
export function aggregateTelemetry(logPath) {
  return calls.aggregateTelemetry(checkPath("logPath", logPath ?? defaultTelemetryLog()));
}
