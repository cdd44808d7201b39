// `ack`: concerns that a person has decided to live with.

import { addAck, readAcks, removeAck } from "../state.js";
import { messageOf } from "../support/report.js";
import { UsageError } from "./command.js";
import { printConcern, printConcerns, printText } from "./concerns.js";
import { calls } from "./core.js";
import { commandLine, findProject, projectsOutwards, shortPath } from "./project.js";
import { paint, print, printHint, printJson, printWrapped, say } from "./terminal.js";
import { oneLine, pad } from "./text.js";
import { localTime, timeOf } from "./time.js";

/** @type {import("./command.js").Command} */
export const ack = {
  summary: "Acknowledge a concern, or list or remove acknowledgements",
  usage: ["ack HASH REASON", "ack --list", "ack --remove HASH"],
  details:
    "HASH is the 16 hex digits that findings and the stop gate show beside a concern. " +
    "Brackets, upper case and a unique prefix do as well.",
  options: {
    list: { help: "List the acknowledgements" },
    remove: { value: "HASH", help: "Withdraw one" },
  },
  maxOperands: Infinity,
  examples: ['ack 3f2a9c1d5e7b8a60 "the input is trusted"', "ack --list", "ack --remove 3f2a"],
  run(options, operands) {
    const forms = [options.list, options.remove, operands.length > 0].filter(Boolean);
    if (forms.length !== 1) throw new UsageError("give one of HASH REASON, --list and --remove HASH");
    if (options.list) list(options);
    else if (options.remove) remove(options, options.remove);
    else add(options, operands[0], operands.slice(1).join(" "));
  },
};

/** @type {(options: Record<string, any>, typed: string, reason: string) => void} */
function add(options, typed, reason) {
  if (!typed.trim()) throw new UsageError("HASH is empty");
  if (!reason.trim()) throw new UsageError("an acknowledgement needs a REASON after the HASH");
  const project = findProject(options);
  const { match, owner } = resolve(project, typed, options);
  if (match?.is === "ambiguous") {
    if (!options.json) printConcerns(match.candidates);
    throw ambiguous(typed, match.candidates);
  }
  const hash = (match?.is === "unique" && match.concern.hash) || typed;
  addAck(owner, hash, { reason });
  if (!/^[0-9a-f]{16}$/.test(hash)) say(`Note: a concern's hash is 16 hex digits, and ${hash} is not.`);
  if (options.json) printJson({ hash, reason });
  if (match?.is === "unique") {
    if (options.json) return;
    print(paint("green", `Acknowledged ${hash}${elsewhere(owner, project)}.`));
    print();
    return printConcern(match.concern);
  }
  const warning = `Stored ${hash}, but it ${match ? "acknowledges" : "may acknowledge"} no open finding.`;
  if (options.json) return say(warning);
  printWrapped([], warning, "yellow");
  if (match?.lookalikes.length) {
    printWrapped([], "It is the hash of a concern's text alone. The stop gate's covers the file too:");
    print();
    printConcerns(match.lookalikes);
    print();
  }
  printHint("See the open ones", commandLine("findings", options));
}

/**
 * The finding that `typed` stands for, and the project that it belongs to. The stop gate blocks on every project that
 * the agent has edited, so that may lie inside or around the current one.
 * @param {string} project
 * @param {string} typed
 * @param {{ dir?: string }} options
 */
function resolve(project, typed, options) {
  const matches = [];
  for (const top of projectsOutwards(project, options)) {
    const match = fromLog(() => calls.resolveHash(top, typed));
    if (match?.is === "unique") return { match, owner: match.concern.project ?? top };
    if (match?.is === "ambiguous") return { match, owner: top };
    matches.push(match);
  }
  return { match: matches[0], owner: project };
}

/** @type {(options: Record<string, any>, typed: string) => void} */
function remove(options, typed) {
  const project = findProject(options);
  const found = storedAs(typed, project, options);
  if (found.length > 1) throw ambiguous(typed, found);
  const { hash = typed, project: owner = project } = found[0] ?? {};
  const removed = removeAck(owner, hash);
  if (options.json) printJson({ hash, removed });
  else if (removed) print(`Removed the acknowledgement of ${hash}${elsewhere(owner, project)}.`);
  if (!removed) throw new Error(`${hash} is not acknowledged. See: ${commandLine("ack --list", options)}`);
}

/**
 * The acknowledgements that `typed` may stand for, from the nearest of the places where `add` stores them.
 * @type {(typed: string, project: string, options: { dir?: string }) => { hash: string, project: string }[]}
 */
function storedAs(typed, project, options) {
  const storedIn = (/** @type {string} */ top) =>
    calls.storedHashes(top, typed).map((hash) => ({ hash, project: top }));
  for (const top of projectsOutwards(project, options)) {
    const own = storedIn(top);
    const found = own.length > 0 ? own : calls.nestedProjects(top).projects.flatMap(storedIn);
    if (found.length > 0) return found;
  }
  return [];
}

/** @param {Record<string, any>} options */
function list(options) {
  const project = findProject(options);
  if (options.json) return printJson(readAcks(project));
  const tops = [project, ...calls.nestedProjects(project).projects].filter(
    (top) => Object.keys(readAcks(top)).length > 0,
  );
  if (tops.length === 0) say("No concern is acknowledged.");
  for (const top of tops) {
    if (top !== tops[0]) print();
    if (top !== project) print(paint("bold", `In the nested project ${shortPath(project, top)}:`));
    printAcks(top);
  }
}

/** @param {string} project */
function printAcks(project) {
  const acks = readAcks(project);
  const concerns = new Map(fromLog(() => calls.acknowledgedConcerns(project))?.map((it) => [it.hash, it]));
  // The legacy file may hold anything under a hash.
  const rows = Object.entries(acks).map(([hash, ack]) => ({
    hash: oneLine(hash),
    time: localTime(timeOf(ack?.ts)),
    reason: oneLine(ack?.reason ?? ack),
    concern: concerns.get(hash),
  }));
  print(paint("dim", `${pad("HASH", 16)}  ${pad("TIME", 19)}  REASON`));
  for (const { hash, time, reason, concern } of rows.sort((a, b) => a.time.localeCompare(b.time))) {
    printWrapped([paint("bold", pad(hash, 16)), `  ${pad(time, 19)}  `], reason);
    if (concern) printText(`${concern.relative} (${concern.severity}): ${concern.text}`);
  }
}

/** @type {(owner: string, project: string) => string} */
const elsewhere = (owner, project) =>
  owner === project ? "" : ` in the project ${shortPath(project, owner)}`;

/** @type {(typed: string, candidates: { hash: string | null, project?: string }[]) => Error} */
function ambiguous(typed, candidates) {
  const hashes = [...new Set(candidates.map(({ hash }) => hash))];
  const why =
    hashes.length > 1
      ? `It starts each of: ${hashes.join(" ")}`
      : `Pass --dir with one of the projects that have it: ${candidates.map(({ project }) => project).join(", ")}`;
  return new Error(`${typed} is ambiguous, so nothing was changed. ${why}`);
}

/**
 * Acknowledgements do not need the log, so one that cannot be read only costs a note.
 * @template T
 * @param {() => T} read
 */
function fromLog(read) {
  try {
    return read();
  } catch (error) {
    say(`Note: the log cannot be read: ${messageOf(error)}`);
    return undefined;
  }
}
