// `why`: what became of one file's last edit?

import { tally } from "./concerns.js";
import { calls } from "./core.js";
import { loadAnyBackend, pauseLimits } from "./diagnosis.js";
import { brief, endOf, outcomeOf, problemOf, progressOf } from "./entries.js";
import { commandLine, findFile, pointingAt, shortPath } from "./project.js";
import { print, printHint, printJson, printRows, printWrapped, say } from "./terminal.js";
import { clip, oneLine } from "./text.js";
import { when } from "./time.js";

/** @import { Evidence, Exclusion, FileState } from "../generated/calls.js" */
/** @import { Colour, Row } from "./terminal.js" */

/** @type {Partial<Record<FileState, Colour>>} */
const COLOURS = {
  reviewed: "green",
  running: "green",
  waiting: "green",
  disabled: "red",
  paused: "red",
  failed: "red",
};
const MAX_PROBLEMS = 3;
const MAX_RAW_WIDTH = 2000;

/** @type {import("./command.js").Command} */
export const why = {
  summary: "Say why a file's last edit was or was not reviewed",
  usage: ["why FILE"],
  details: "Also explains the skips that leave nothing in the log. The project is the file's own.",
  maxOperands: 1,
  examples: ["why src/cart.js", "why src/cart.js --json"],
  run(options, [name]) {
    const backendError = loadAnyBackend();
    if (backendError) say(`Every hook fails: ${backendError}`);
    const { file, project } = findFile(name, options);
    const { state, reason, advice, next, evidence } = calls.explain({
      file,
      name: shortPath(project ?? process.cwd(), file),
      project,
      disabled: process.env.CODEX_PAIR_DISABLED,
      pauseLimits: pauseLimits(),
    });
    if (options.json) return printJson({ file, state, reason });

    printWrapped([], reason, COLOURS[state] ?? "yellow");
    print();
    printRows([
      ["File", file],
      ["Edited", evidence.modified === null ? "it does not exist" : when(evidence.modified)],
      ...(project && state !== "disabled"
        ? [...presentRows(project, evidence), ...logRows(state, evidence)]
        : []),
    ]);
    if (advice || next) print();
    if (advice) printWrapped([], advice);
    if (!next) return;
    const where = next.on === "otherProject" ? next : pointingAt(project, options);
    printHint("Next", commandLine(next.words, where, next.on === "file" ? file : undefined));
  },
};

/** @type {(project: string, evidence: Evidence) => Row[]} */
const presentRows = (
  project,
  { pause, run, killed, waitingSince, overdue, notUnderstood, exclusion, problems },
) => [
  ["Paused", pause && when(pause.since ?? Number.NaN)],
  ["Pause ends", pause && endOf(pause)],
  ["Running", run && progressOf(run)],
  ["Waiting", waitingSince !== null && `its first edit was ${when(waitingSince)}`],
  ["Overdue", overdue !== null && `its last edit was ${when(overdue)}`],
  ["Killed", !run && killed !== null && `a review that began ${when(killed)}`],
  ["Record", notUnderstood && `${shortPath(project, notUnderstood.path)}: ${asItIs(notUnderstood.text)}`],
  ["Excluded by", exclusion && ruleOf(exclusion)],
  ...problems
    .slice(0, MAX_PROBLEMS)
    .map((problem) => /** @type {Row} */ (["Problem", problemOf(project, problem)])),
];

/** @param {Exclusion} exclusion */
function ruleOf(exclusion) {
  if (exclusion.by === "builtIn") return `the built-in pattern ${exclusion.pattern}`;
  if (exclusion.by === "notIncluded") return ".codex-pair/include, which has no rule for it";
  return `.codex-pair/${exclusion.list}:${exclusion.line}: ${brief(exclusion.rule)}`;
}

/** @param {unknown} value */
const asItIs = (value) => clip(oneLine(value), MAX_RAW_WIDTH);

/** @type {(state: FileState, evidence: Evidence) => Row[]} */
function logRows(state, { history, undelivered }) {
  const { unreviewed, review, overCap, coalesced, concerns } = history;
  const open = concerns.filter(({ acknowledged }) => !acknowledged);
  const ended = (/** @type {{ ended: number | null }} */ event) => when(event.ended ?? Number.NaN);
  return [
    ["Last entry", unreviewed && `${ended(unreviewed)}: ${brief(unreviewed.entry.verdict)}`],
    ["As logged", state === "unknown" && unreviewed && asItIs(unreviewed.entry)],
    ["Reason", unreviewed && brief(unreviewed.entry.reason)],
    ["Last review", review ? `${ended(review)}: ${outcomeOf(review.entry)}` : "none in the log"],
    ["Too large", overCap && brief(overCap)],
    ["Dropped", coalesced && "an edit that came during that review"],
    ["Still open", open.length > 0 && tally(open)],
    ["Undelivered", undelivered && "the agent has not been shown the verdict yet"],
  ];
}
