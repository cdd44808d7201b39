// `stats`: what the reviewer did, and how long it took.

import { calls } from "./core.js";
import { findProject, mentionDamage, shortPath } from "./project.js";
import { columns, paint, print, printJson, printRows, printWrapped, say } from "./terminal.js";
import { plural } from "./text.js";
import { duration, localTime, SINCE_OPTION, sinceOf } from "./time.js";

/** @import { Day, Stats } from "../generated/calls.js" */

const DEFAULT_DAYS = 30;
const MAX_BAR_WIDTH = 60;
const HEADER = ["DAY", "REVIEWS", "CACHED", "SKIPPED", "ERRORS"];

/** @type {import("./command.js").Command} */
export const stats = {
  summary: "Sum up what the reviewer did, and how long it took",
  usage: ["stats [--since 7d]"],
  details: "Reviews and their times are those that ran: a cache hit is counted apart. Days are local.",
  options: { since: SINCE_OPTION },
  examples: ["stats", "stats --since 7d --json"],
  run(options) {
    const since = sinceOf(options.since);
    const project = findProject(options);
    const result = calls.stats(project, since);
    const { totals, days, untimed, notUnderstood, damagedLines } = result;
    mentionDamage(damagedLines, options);
    if (untimed > 0) {
      say(`The times leave out ${plural(untimed, "review")} whose durationMs is no number of milliseconds.`);
    }
    if (notUnderstood > 0) say(`The figures leave out ${plural(notUnderstood, "unknown verdict")}.`);
    if (options.json) return printJson(totals);

    const period = since === undefined ? "in the log" : `since ${localTime(since).slice(0, -3)}`;
    printWrapped([], `${plural(totals.reviews, "review")} ${period}.`, "bold");
    if (totals.reviews + totals.cached + totals.skipped + totals.errors === 0) return;
    print();
    printRows(rows(result));
    if (days.length > 0) printDays(days, since === undefined ? DEFAULT_DAYS : days.length);
    if (totals.topFiles.length === 0) return;
    print();
    print(paint("dim", "  REVIEWS  FILE"));
    for (const { file, reviews } of totals.topFiles) {
      printWrapped([`  ${`${reviews}`.padStart(7)}  `], shortPath(project, file));
    }
  },
};

/** @type {(stats: Stats) => import("./terminal.js").Row[]} */
function rows({ totals, withConcerns, failures }) {
  const { reviews, cached, skipped, errors, fallbacks, cacheHitRate, medianMs, p95Ms } = totals;
  const kinds = Object.entries(failures).map(([verdict, count]) => `${count} ${verdict}`);
  return [
    ["Reviews", reviews > 0 && `${withConcerns} with concerns, ${reviews - withConcerns} without`],
    ["Time", medianMs !== null && `${duration(medianMs)} median, ${duration(p95Ms)} at the 95th percentile`],
    ["Cache hits", `${cached}${cacheHitRate ? ` (${(cacheHitRate * 100).toFixed(1)}%)` : ""}`],
    ["Skipped", `${skipped}`],
    ["Errors", errors > (failures.error ?? 0) ? `${errors} (${kinds.join(", ")})` : `${errors}`],
    ["Fallbacks", `${fallbacks}`],
  ];
}

/** @type {(days: Day[], count: number) => void} */
function printDays(days, count) {
  /** @param {(string | number)[]} cells */
  const line = ([date, ...counts]) =>
    `  ${`${date}`.padEnd(10)}${counts.map((cell, index) => `${cell}`.padStart(HEADER[index + 1].length + 2)).join("")}  `;
  const shown = days.slice(-count);
  const most = shown.reduce((most, { reviews }) => Math.max(most, reviews), 1);
  const width = Math.max(1, Math.min(MAX_BAR_WIDTH, columns() - line(HEADER).length));
  print();
  print(paint("dim", line(HEADER)));
  if (shown.length < days.length) {
    printWrapped(["  "], `(--since shows the ${plural(days.length - count, "earlier day")})`, "dim");
  }
  for (const { date, reviews, cached, skipped, errors } of shown) {
    const bar = "█".repeat(Math.ceil((reviews / most) * width));
    print(line([date, reviews, cached, skipped, errors]), paint("green", bar));
  }
}
