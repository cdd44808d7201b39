// `ack`: concerns that a person has decided to live with.

import { addAck, readAcks, removeAck } from "../state.js";
import { messageOf } from "../support/report.js";
import { UsageError } from "./command.js";
import { printConcern, printConcerns, printText } from "./concerns.js";
import { calls } from "./core.js";
import { commandLine, findProject } from "./project.js";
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
  const match = fromLog(() => calls.resolveHash(project, typed));
  if (match?.is === "ambiguous") {
    if (!options.json) printConcerns(match.candidates);
    throw ambiguous(
      typed,
      match.candidates.map(({ hash }) => hash),
    );
  }
  const hash = match?.is === "unique" ? match.concern.hash : typed;
  addAck(project, hash, { reason });
  if (!/^[0-9a-f]{16}$/.test(hash)) say(`Note: a concern's hash is 16 hex digits, and ${hash} is not.`);
  if (options.json) printJson({ hash, reason });
  if (match?.is === "unique") {
    if (options.json) return;
    print(paint("green", `Acknowledged ${hash}.`));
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

/** @type {(options: Record<string, any>, typed: string) => void} */
function remove(options, typed) {
  const project = findProject(options);
  const hashes = calls.storedHashes(project, typed);
  if (hashes.length > 1) throw ambiguous(typed, hashes);
  const [hash = typed] = hashes;
  const removed = removeAck(project, hash);
  if (options.json) printJson({ hash, removed });
  else if (removed) print(`Removed the acknowledgement of ${hash}.`);
  if (!removed) throw new Error(`${hash} is not acknowledged. See: ${commandLine("ack --list", options)}`);
}

/** @param {Record<string, any>} options */
function list(options) {
  const project = findProject(options);
  const acks = readAcks(project);
  if (options.json) return printJson(acks);
  const concerns = new Map(fromLog(() => calls.acknowledgedConcerns(project))?.map((it) => [it.hash, it]));
  // The legacy file may hold anything under a hash.
  const rows = Object.entries(acks).map(([hash, ack]) => ({
    hash: oneLine(hash),
    time: localTime(timeOf(ack?.ts)),
    reason: oneLine(ack?.reason ?? ack),
    concern: concerns.get(hash),
  }));
  if (rows.length === 0) return say("No concern is acknowledged.");
  print(paint("dim", `${pad("HASH", 16)}  ${pad("TIME", 19)}  REASON`));
  for (const { hash, time, reason, concern } of rows.sort((a, b) => a.time.localeCompare(b.time))) {
    printWrapped([paint("bold", pad(hash, 16)), `  ${pad(time, 19)}  `], reason);
    if (concern) printText(`${concern.relative} (${concern.severity}): ${concern.text}`);
  }
}

/** @type {(typed: string, hashes: string[]) => Error} */
const ambiguous = (typed, hashes) =>
  new Error(`${typed} is ambiguous, so nothing was changed. It starts each of: ${hashes.join(" ")}`);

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
