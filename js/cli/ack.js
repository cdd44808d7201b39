// `ack`: concerns that a person has decided to live with.

import { addAck, readAcks, removeAck } from "../state.js";
import { UsageError } from "./command.js";
import { commandLine, findProject } from "./project.js";
import { paint, print, printJson, say } from "./terminal.js";
import { oneLine, pad } from "./text.js";
import { localTime, timeOf } from "./time.js";

/** @type {import("./command.js").Command} */
export const ack = {
  summary: "Acknowledge a concern, or list or remove acknowledgements",
  usage: ["ack HASH REASON", "ack --list", "ack --remove HASH"],
  details: "HASH is the 16 hex digits that the plugin shows beside a concern.",
  options: {
    list: { help: "List the acknowledgements" },
    remove: { value: "HASH", help: "Withdraw one" },
  },
  maxOperands: Infinity,
  examples: ['ack 3f2a9c1d5e7b8a60 "the input is trusted"', "ack --list", "ack --remove 3f2a9c1d5e7b8a60"],
  run(options, operands) {
    const forms = [options.list, options.remove, operands.length > 0].filter(Boolean);
    if (forms.length !== 1) throw new UsageError("give one of HASH REASON, --list and --remove HASH");
    if (options.list) list(options);
    else if (options.remove) remove(options, options.remove);
    else add(options, operands[0], operands.slice(1).join(" "));
  },
};

/** @type {(options: Record<string, any>, hash: string, reason: string) => void} */
function add(options, hash, reason) {
  if (!hash.trim()) throw new UsageError("HASH is empty");
  if (!reason.trim()) throw new UsageError("an acknowledgement needs a REASON after the HASH");
  addAck(findProject(options), hash, { reason });
  if (!/^[0-9a-f]{16}$/.test(hash)) say(`Note: a concern's hash is 16 hex digits, and ${hash} is not.`);
  if (options.json) printJson({ hash, reason });
  else print(`Acknowledged ${hash}.`);
}

/** @type {(options: Record<string, any>, hash: string) => void} */
function remove(options, hash) {
  const removed = removeAck(findProject(options), hash);
  if (options.json) printJson({ hash, removed });
  else if (removed) print(`Removed the acknowledgement of ${hash}.`);
  if (!removed) throw new Error(`${hash} is not acknowledged. See: ${commandLine("ack --list", options)}`);
}

/** @param {Record<string, any>} options */
function list(options) {
  const acks = readAcks(findProject(options));
  if (options.json) return printJson(acks);
  // The legacy file may hold anything under a hash.
  const rows = Object.entries(acks).map(([hash, ack]) => ({
    hash: oneLine(hash),
    time: localTime(timeOf(ack?.ts)),
    reason: oneLine(ack?.reason ?? ack),
  }));
  if (rows.length === 0) return say("No concern is acknowledged.");
  print(paint("dim", `${pad("HASH", 16)}  ${pad("TIME", 19)}  REASON`));
  for (const { hash, time, reason } of rows.sort((a, b) => a.time.localeCompare(b.time))) {
    print(`${pad(hash, 16)}  ${pad(time, 19)}  ${reason}`);
  }
}
