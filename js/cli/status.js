// `status`: why is nothing being reviewed?

import * as state from "../state.js";
import { calls } from "./core.js";
import { environment, loadAnyBackend } from "./diagnosis.js";
import { brief, endOf, fileOf, outcomeOf, problemOf, progressOf } from "./entries.js";
import { commandLine, findProject, shortPath } from "./project.js";
import { print, printHint, printJson, printRows, printWrapped } from "./terminal.js";
import { clip, plural } from "./text.js";
import { relativeTime, timeOf, when } from "./time.js";

/** @import { Overview, Status } from "../generated/calls.js" */
/** @import { LogEntry } from "../state/log.js" */
/** @import { Row } from "./terminal.js" */

const COLOURS = /** @type {const} */ ({ on: "green", unsure: "yellow", off: "red" });
const MAX_LISTED = 3;

/** @type {import("./command.js").Command} */
export const status = {
  summary: "Say whether edits are being reviewed, and if not, why",
  usage: ["status"],
  details:
    "Shows the pause, the failure count, edits that wait, running reviews, verdicts that the agent has not " +
    "seen, open high findings, the last review and the last skip.",
  examples: ["status", "status --json"],
  run(options) {
    // A program that reads the JSON learns of a bad CODEX_PAIR_BACKEND from the exit status.
    const backendError = options.json ? undefined : loadAnyBackend();
    const project = findProject(options);
    const overview = calls.overview(project, environment(project, backendError));
    const { answer, status: now, ...evidence } = overview;
    if (options.json) return printJson({ ...now, project, answer, ...evidence });

    printWrapped([], answer.headline, COLOURS[answer.reviews]);
    print();
    printRows([
      ...pauseRows(overview),
      ["Failures", failures(now)],
      ...activityRows(project, overview),
      ...findingRows(project, overview),
      ...logRows(project, overview),
      ["Stored", `${plural(now.acks, "acknowledgement")}, ${plural(now.cacheEntries, "cached review")}`],
      ...listed(
        "Problems",
        overview.problems.map((finding) => problemOf(project, finding)),
      ),
      ["Project", project],
    ]);
    if (!answer.next) return;
    print();
    printHint("Next", commandLine(answer.next, options));
  },
};

/** @type {(overview: Overview) => Row[]} */
function pauseRows({ status, term }) {
  if (!term) return [];
  const pause = /** @type {import("../state/pause.js").AutoPause} */ (status.pause);
  const { manual, reason, resetHint, pluginVersion } = pause;
  /** @type {Row[]} */
  const rows = [
    ["Paused", when(term.since ?? Number.NaN)],
    ["Ends", endOf(term)],
  ];
  if (manual) return rows;
  if (term.endsWithUpdate && !term.isOver && state.readPluginVersion() === null) {
    rows.push([
      "Plugin",
      `${brief(pluginVersion)} then; the installed version is unknown without CLAUDE_PLUGIN_ROOT`,
    ]);
  }
  if (resetHint) rows.push(["Quota resets", `${brief(resetHint)} (the provider's word)`]);
  return [["Reason", brief(reason)], ...rows];
}

/** @param {Status} status */
function failures({ failures: count, pause }) {
  if (count === 0) return "none";
  const left = Math.max(1, state.AUTOPAUSE_FAILURE_THRESHOLD - count);
  return `${count} in a row${pause ? "" : `; ${left === 1 ? "one" : left} more will pause reviews`}`;
}

/** @type {(project: string, overview: Overview) => Row[]} */
function activityRows(project, { waiting, running, undelivered }) {
  const name = (/** @type {{ file: string | null }} */ record) =>
    clip(fileOf(project, record), 60, "end") || "an unnamed file";
  const runs = running.map((run) => `${name(run)}, ${progressOf(run)}`);
  return [
    ...listed(
      "Waiting",
      waiting.map((edit) => `${name(edit)}, first edited ${relativeTime(edit.since)}`),
    ),
    ...listed("Running", runs.length + waiting.length > 0 ? runs : ["none"]),
    ...listed(
      "Undelivered",
      undelivered.map((verdict) => `the verdict on ${name(verdict)}, from ${relativeTime(verdict.since)}`),
    ),
  ];
}

/** @type {(project: string, overview: Overview) => Row[]} */
function findingRows(project, { openHigh, gate, nested, notUnderstood, gaps }) {
  const files = [...new Set(openHigh.map(({ relative }) => relative))];
  const where = files.length === 1 ? brief(files[0]) : plural(files.length, "file");
  const gated = openHigh.filter(
    (concern) => nested.find((it) => it.project === concern.project)?.gate ?? gate,
  ).length;
  const gateState = gated === 0 ? "off" : gated === openHigh.length ? "on" : `on for ${gated} of them`;
  const inner = nested
    .toSorted((a, b) => b.unfinished - a.unfinished)
    .map(
      (it) =>
        shortPath(project, it.project) +
        (it.unfinished ? `, with ${plural(it.unfinished, "unfinished review")}` : ""),
    );
  const records = notUnderstood.map((path) => `The record ${shortPath(project, path)} is not understood.`);
  return [
    [
      "Findings",
      files.length > 0 && `${openHigh.length} high and open, in ${where}; the stop gate is ${gateState}`,
    ],
    ...listed("Nested", inner),
    ...listed("Unknown", [...records, ...gaps]),
  ];
}

/** @type {(project: string, overview: Overview) => Row[]} */
function logRows(project, { status: { failures, pause }, last, logError }) {
  if (logError) return [["Log", `cannot be read: ${logError}`]];
  /** @type {(label: string, entry: LogEntry | null, describe: (entry: LogEntry) => string) => Row} */
  const row = (label, entry, describe) => {
    if (!entry) return [label, "none in the log"];
    const parts = [relativeTime(timeOf(entry.timestamp)), clip(fileOf(project, entry), 60, "end")];
    return [label, `${parts.filter(Boolean).join(", ")}: ${describe(entry)}`];
  };
  const reasonOf = (/** @type {LogEntry} */ { reason }) => brief(reason) || "no reason given";
  return [
    row(
      "Last review",
      last.review,
      (review) => outcomeOf(review) + (last.reviewIsOutdated ? ", but edited since" : ""),
    ),
    // During a pause, the pause's own rows give the reason.
    ...(failures > 0 && !pause ? [row("Last failure", last.failure, reasonOf)] : []),
    row("Last skip", last.skip, reasonOf),
  ];
}

/** @type {(label: string, texts: string[]) => Row[]} */
function listed(label, texts) {
  const hidden = texts.length - MAX_LISTED;
  const shown = hidden > 1 ? [...texts.slice(0, MAX_LISTED), `and ${hidden} more`] : texts;
  return shown.map((text, index) => [index === 0 ? label : "", text]);
}
