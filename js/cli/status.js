// `status`: why is nothing being reviewed?

import * as state from "../state.js";
import { calls } from "./core.js";
import { loadAnyBackend, surroundings } from "./diagnosis.js";
import { brief, fileOf, outcomeOf, problemOf, progressOf } from "./entries.js";
import { commandLine, findProject } from "./project.js";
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
    const overview = calls.overview(project, surroundings(project, backendError));
    const { answer, status: now, ...evidence } = overview;
    if (options.json) return printJson({ ...now, project, answer, ...evidence });

    printWrapped([], answer.headline, COLOURS[answer.reviews]);
    print();
    printRows([
      ...pauseRows(overview),
      ["Failures", failures(now)],
      ...activityRows(project, overview),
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
  const { manual, reason, resetHint } = /** @type {import("../state/pause.js").AutoPause} */ (status.pause);
  const sooner = term.endsWithUpdate ? ", or when the plugin is updated" : "";
  const expiry = term.ends === null ? "when someone resumes" : when(term.ends);
  /** @type {Row[]} */
  const rows = [
    ["Paused", when(term.since ?? Number.NaN)],
    ["Ends", term.isOver ? "with the next edit" : expiry + sooner],
  ];
  if (manual) return rows;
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
function activityRows(project, { waiting, running, undelivered, openHigh, gate }) {
  const name = (/** @type {{ file: string | null }} */ record) =>
    clip(fileOf(project, record), 60, "end") || "an unnamed file";
  const runs = running.map((run) => `${name(run)}, ${progressOf(run)}`);
  const files = [...new Set(openHigh.map(({ relative }) => relative))];
  const where = files.length === 1 ? brief(files[0]) : plural(files.length, "file");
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
    [
      "Findings",
      files.length > 0 &&
        `${openHigh.length} high and open, in ${where}; the stop gate is ${gate ? "on" : "off"}`,
    ],
  ];
}

/** @type {(project: string, overview: Overview) => Row[]} */
function logRows(project, { status: { failures, pause }, last, logError }) {
  if (logError) return [["Log", `cannot be read: ${logError}`]];
  /** @type {(label: string, entry: LogEntry | null, tell: (entry: LogEntry) => string) => Row} */
  const row = (label, entry, tell) => {
    if (!entry) return [label, "none in the log"];
    const parts = [relativeTime(timeOf(entry.timestamp)), clip(fileOf(project, entry), 60, "end")];
    return [label, `${parts.filter(Boolean).join(", ")}: ${tell(entry)}`];
  };
  const reasonOf = (/** @type {LogEntry} */ { reason }) => brief(reason) || "no reason given";
  return [
    row(
      "Last review",
      last.review,
      (review) => outcomeOf(review) + (last.reviewIsOutdated ? ", but edited since" : ""),
    ),
    // A pause has told its reason already.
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
