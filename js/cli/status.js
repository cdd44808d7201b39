// `status`: why is nothing being reviewed?

import * as state from "../state.js";
import { calls } from "./core.js";
import { loadAnyBackend, surroundings } from "./diagnosis.js";
import { countsOf, fileOf } from "./entries.js";
import { commandLine, findProject, shortPath } from "./project.js";
import { paint, print, printJson } from "./terminal.js";
import { clip, oneLine, plural } from "./text.js";
import { duration, localTime, relativeTime, span, timeOf } from "./time.js";

/** @import { Finding, Lock, Overview, Status } from "../generated/calls.js" */
/** @import { LogEntry } from "../state/log.js" */

/** @typedef {[label: string, text: string]} Row */

const COLOURS = /** @type {const} */ ({ on: "green", unsure: "yellow", off: "red" });
const MAX_LISTED = 3;
const MAX_REASON_WIDTH = 180;

/** @type {import("./command.js").Command} */
export const status = {
  summary: "Say whether edits are being reviewed, and if not, why",
  usage: ["status"],
  details: "Shows the pause, the failure count, running reviews, the last review and the last skip.",
  examples: ["status", "status --json"],
  run(options) {
    // JSON has no place for the diagnosis, so there a bad CODEX_PAIR_BACKEND is a failure.
    const backendError = options.json ? undefined : loadAnyBackend();
    const project = findProject(options);
    if (options.json) return printJson(state.readStatus(project));

    const overview = calls.overview(project, surroundings(project, backendError));
    const { answer, status: now, problems } = overview;
    /** @type {Row[]} */
    const rows = [
      ...pauseRows(overview),
      ["Failures", failures(now)],
      ...listed(
        "Running",
        now.inflight.length ? now.inflight.map((lock) => running(project, lock)) : ["none"],
      ),
      ...logRows(project, overview),
      ["Stored", `${plural(now.acks, "acknowledgement")}, ${plural(now.cacheEntries, "cached review")}`],
      ...listed(
        "Problems",
        problems.map((finding) => problem(project, finding)),
      ),
      ["Project", project],
    ];
    print(paint(COLOURS[answer.reviews], answer.headline));
    print();
    for (const [label, text] of rows) print("  ", paint("dim", label.padEnd(13)), text);
    if (!answer.next) return;
    print();
    print("Next: ", paint("bold", commandLine(answer.next, options)));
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

/**
 * @param {string} project
 * @param {Lock} lock
 */
function running(project, lock) {
  const file = clip(fileOf(project, lock), 60, "end") || "an unnamed file";
  const holder = lock.pid === null ? "" : ` (pid ${lock.pid})`;
  const started = relativeTime(Date.now() - lock.ageMs);
  return lock.holder === "dead"
    ? `${file}, started ${started}, was killed${holder}`
    : `${file}, for ${span(lock.ageMs)}${holder}`;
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
    row("Last review", last.review, outcomeOf),
    // A pause has told its reason already.
    ...(failures > 0 && !pause ? [row("Last failure", last.failure, reasonOf)] : []),
    row("Last skip", last.skip, reasonOf),
  ];
}

/** @param {LogEntry} review */
function outcomeOf(review) {
  const [high, med, low] = countsOf(review) ?? [];
  const concerns = high === undefined ? "concerns" : `${high} high, ${med} medium, ${low} low`;
  const took = duration(review.durationMs);
  return `${review.verdict === "none" ? "no concerns" : concerns}${took && ` (${took})`}`;
}

/** @type {(project: string, finding: Finding) => string} */
const problem = (project, { path, cause }) => brief(path ? `${shortPath(project, path)}: ${cause}` : cause);

/** @type {(label: string, texts: string[]) => Row[]} */
function listed(label, texts) {
  const hidden = texts.length - MAX_LISTED;
  const shown = hidden > 1 ? [...texts.slice(0, MAX_LISTED), `and ${hidden} more`] : texts;
  return shown.map((text, index) => [index === 0 ? label : "", text]);
}

/** @param {unknown} reason */
const brief = (reason) => clip(oneLine(reason), MAX_REASON_WIDTH);

/** @param {number} time */
const when = (time) => relativeTime(time) + (localTime(time) && ` (${localTime(time).slice(0, -3)})`);
