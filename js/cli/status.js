// `status`: why is nothing being reviewed?

import { fs } from "../internal/builtins.js";
import { messageOf, quietly } from "../internal/report.js";
import * as state from "../state.js";
import { diagnose, isOver, loadAnyBackend } from "./diagnosis.js";
import { countsOf, FAILED_VERDICTS, fileOf } from "./entries.js";
import { commandLine, findProject, shortPath } from "./project.js";
import { paint, print, printJson } from "./terminal.js";
import { clip, oneLine, plural } from "./text.js";
import { duration, localTime, relativeTime, span, timeOf } from "./time.js";

/** @import { Finding } from "./diagnosis.js" */
/** @import { InflightLock } from "../state/inflight.js" */
/** @import { LogEntry } from "../state/log.js" */
/** @import { PauseInfo } from "../state/pause.js" */
/** @import { Status } from "../state/status.js" */

/** @typedef {[label: string, text: string]} Row */
/** @typedef {{ headline: string, colour: import("./terminal.js").Colour, next?: string }} Answer */

const TOLD_ALREADY = ["no-marker", "paused", "failure-count"];
/** More than a log of the default size holds. */
const MAX_ENTRIES_SEARCHED = 20_000;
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
    const now = state.readStatus(project);
    if (options.json) return printJson(now);

    const { findings } = diagnose("glance", project, backendError);
    const problems = findings.filter(({ kind }) => !TOLD_ALREADY.includes(kind));
    const { headline, colour, next } = backendError
      ? off("Reviews are off: CODEX_PAIR_BACKEND names a backend that cannot be loaded.", "doctor")
      : answer(project, now, problems);
    /** @type {Row[]} */
    const rows = [
      ...pauseRows(project, now.pause),
      ["Failures", failures(now)],
      ...listed(
        "Running",
        now.inflight.length ? now.inflight.map((lock) => running(project, lock)) : ["none"],
      ),
      ...logRows(project, now),
      ["Stored", `${plural(now.acks, "acknowledgement")}, ${plural(now.cacheEntries, "cached review")}`],
      ...listed(
        "Problems",
        problems.map((finding) => problem(project, finding)),
      ),
      ["Project", project],
    ];
    print(paint(colour, headline));
    print();
    for (const [label, text] of rows) print("  ", paint("dim", label.padEnd(13)), text);
    if (!next) return;
    print();
    print("Next: ", paint("bold", commandLine(next, options)));
  },
};

/** @type {(headline: string, next?: string) => Answer} */
const off = (headline, next) => ({ headline, colour: "red", next });
/** @type {(headline: string, next?: string) => Answer} */
const unsure = (headline, next) => ({ headline, colour: "yellow", next });

/**
 * @param {string} project
 * @param {Status} status
 * @param {Finding[]} problems
 * @returns {Answer}
 */
function answer(project, { pause, failures, inflight }, problems) {
  if (!fs.existsSync(state.contextPath(project))) {
    return off("Reviews are off: .codex-pair/context.md is missing. Create it to switch them on.");
  }
  if (pause?.manual) {
    return pause.unreadable
      ? off(`Reviews are paused: the pause file cannot be read (${pause.unreadable}).`, "doctor")
      : off("Reviews are paused: someone paused them by hand.", "resume");
  }
  if (pause) {
    if (isOver(pause)) return unsure("Reviews will resume with the next edit: the pause has expired.");
    const cause = pause.kind === "quota" ? "the provider's quota ran out" : "too many failures in a row";
    return off(`Reviews are paused: ${cause}.`, "resume");
  }
  if (inflight.some(({ holder }) => holder === "dead")) {
    return unsure("Reviews are on, but a killed review has left its lock behind.", "doctor --fix");
  }
  if (failures >= state.AUTOPAUSE_FAILURE_THRESHOLD - 1) {
    const next = failures >= state.AUTOPAUSE_FAILURE_THRESHOLD ? "resume" : "log";
    return unsure("Reviews are on, but one more failure will pause them.", next);
  }
  if (problems.length > 0) {
    return unsure(
      `Reviews are not paused, but doctor finds ${plural(problems.length, "problem")}.`,
      "doctor",
    );
  }
  return { headline: "Reviews are on.", colour: "green" };
}

/**
 * @param {string} project
 * @param {PauseInfo | null} pause
 * @returns {Row[]}
 */
function pauseRows(project, pause) {
  if (!pause) return [];
  if (pause.manual) {
    const since = quietly(() => fs.lstatSync(state.pausePath(project)).mtimeMs) ?? Number.NaN;
    return [
      ["Paused", when(since)],
      ["Ends", "when someone resumes"],
    ];
  }
  const since = timeOf(pause.at);
  const end = since + (pause.kind === "quota" ? state.QUOTA_PAUSE_TTL_MS : state.FAILURES_PAUSE_TTL_MS);
  const sooner = pause.kind === "failures" && pause.pluginVersion ? ", or when the plugin is updated" : "";
  const expiry = end === Infinity ? "when someone resumes" : when(end);
  /** @type {Row[]} */
  const rows = [
    ["Reason", brief(pause.reason)],
    ["Paused", when(since)],
    ["Ends", isOver(pause) ? "with the next edit" : expiry + sooner],
  ];
  return pause.resetHint
    ? [...rows, ["Quota resets", `${brief(pause.resetHint)} (the provider's word)`]]
    : rows;
}

/** @param {Status} status */
function failures({ failures: count, pause }) {
  if (count === 0) return "none";
  const left = Math.max(1, state.AUTOPAUSE_FAILURE_THRESHOLD - count);
  return `${count} in a row${pause ? "" : `; ${left === 1 ? "one" : left} more will pause reviews`}`;
}

/**
 * @param {string} project
 * @param {InflightLock} lock
 */
function running(project, lock) {
  const file = clip(fileOf(project, lock), 60, "end") || "an unnamed file";
  const holder = lock.pid === null ? "" : ` (pid ${lock.pid})`;
  const started = relativeTime(Date.now() - lock.ageMs);
  return lock.holder === "dead"
    ? `${file}, started ${started}, was killed${holder}`
    : `${file}, for ${span(lock.ageMs)}${holder}`;
}

/**
 * @param {string} project
 * @param {Status} status
 * @returns {Row[]}
 */
function logRows(project, { failures, pause }) {
  let entries;
  try {
    ({ entries } = state.readLog(project, { limit: MAX_ENTRIES_SEARCHED }));
  } catch (error) {
    return [["Log", `cannot be read: ${messageOf(error)}`]];
  }
  /** @type {(label: string, verdicts: string[], tell: (entry: LogEntry) => string) => Row} */
  const row = (label, verdicts, tell) => {
    const entry = entries.findLast(({ verdict }) => verdicts.includes(verdict));
    if (!entry) return [label, "none in the log"];
    const parts = [relativeTime(timeOf(entry.timestamp)), clip(fileOf(project, entry), 60, "end")];
    return [label, `${parts.filter(Boolean).join(", ")}: ${tell(entry)}`];
  };
  const reasonOf = (/** @type {LogEntry} */ { reason }) => brief(reason) || "no reason given";
  return [
    row("Last review", ["none", "concerns"], outcomeOf),
    // A pause has told its reason already.
    ...(failures > 0 && !pause ? [row("Last failure", FAILED_VERDICTS, reasonOf)] : []),
    row("Last skip", ["skipped"], reasonOf),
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
