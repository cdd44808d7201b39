// Reads the command line, runs the subcommand, and turns its outcome into an exit status.

import { parseArgs } from "node:util";
import { requireNode20 } from "../backend/loading.js";
import { ack } from "./ack.js";
import { UsageError } from "./command.js";
import { doctor } from "./doctor.js";
import { findings } from "./findings.js";
import { printHelp, printOverview, suggestion } from "./help.js";
import { log } from "./log.js";
import * as packaging from "./packaging.js";
import { pause, resume } from "./pause.js";
import { commandLine } from "./project.js";
import { stats } from "./stats.js";
import { status } from "./status.js";
import { store } from "./store.js";
import { telemetry } from "./telemetry.js";
import { print, say } from "./terminal.js";
import { causeOf } from "./text.js";
import { why } from "./why.js";

/** @import { Command, Option } from "./command.js" */

/** @type {Record<string, Command>} */
const COMMANDS = {
  status,
  doctor,
  why,
  findings,
  log,
  stats,
  pause,
  resume,
  ack,
  store,
  telemetry,
  ...packaging,
};

/** @type {Record<string, Option>} */
const COMMON_OPTIONS = {
  dir: { value: "DIR", help: "The project (default: the nearest one, going up)" },
  json: { help: "Print JSON" },
  help: { short: "h", help: "Show this help" },
  version: { short: "V", help: "Show the version" },
};

/** @param {string[]} args */
export async function main(args) {
  process.stdout.on("error", endOnWriteError);
  process.stderr.on("error", () => {});
  /** @type {string | undefined} */
  let name;
  try {
    requireNode20();
    const [word, rest] = splitCommand(args);
    name = word === undefined ? undefined : knownCommand(word);
    await run(name, rest);
  } catch (error) {
    say(`codex-pair-state: ${causeOf(error)}`);
    if (error instanceof UsageError) say(`See: ${commandLine(name ? `${name} --help` : "--help")}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}

/** @param {NodeJS.ErrnoException} error */
function endOnWriteError(error) {
  // A reader such as `head` has seen enough.
  if (error.code === "EPIPE" || error.code === "EOF") process.exit();
  say(`codex-pair-state: cannot write the output: ${error.message}`);
  process.exit(1);
}

/**
 * The subcommand, and the other arguments. Options may come before it.
 * @param {string[]} args
 * @returns {[string | undefined, string[]]}
 */
function splitCommand(args) {
  const options = Object.assign({}, ...Object.values(COMMANDS).map((command) => command.options));
  const word = tokenize(args, { ...options, ...COMMON_OPTIONS }).tokens.find(
    (token) => token.kind === "positional",
  );
  if (!word) return [undefined, args];
  const rest = args.toSpliced(word.index, 1);
  return word.value === "help" ? splitCommand(["--help", ...rest]) : [word.value, rest];
}

/** @param {string} word */
function knownCommand(word) {
  if (Object.hasOwn(COMMANDS, word)) return word;
  throw new UsageError(`unknown command "${word}".${suggestion(word, Object.keys(COMMANDS))}`);
}

/** @type {(name: string | undefined, args: string[]) => Promise<void>} */
async function run(name, args) {
  const command = name === undefined ? undefined : COMMANDS[name];
  // The common options come last in the help, but a command may give one a meaning of its own.
  const options = { ...command?.options, ...COMMON_OPTIONS, ...command?.options };
  const { values, positionals, tokens } = tokenize(args, options);
  if (values.help) return command ? printHelp(command, options) : printOverview(COMMANDS, options);
  if (values.version) return print(VERSION);
  for (const token of tokens) if (token.kind === "option") checkOption(token, options);
  if (!command) throw new UsageError(`give a command: ${Object.keys(COMMANDS).join(", ")}`);
  const extra = positionals[command.maxOperands ?? 0];
  if (extra !== undefined) throw new UsageError(`unexpected argument "${extra}"`);
  await command.run(values, positionals);
}

/**
 * Not strict, because `checkOption` words the errors.
 * @param {string[]} args
 * @param {Record<string, Option>} options
 */
function tokenize(args, options) {
  /** @type {NonNullable<import("node:util").ParseArgsConfig["options"]>} */
  const config = {};
  for (const [name, { value, short }] of Object.entries(options)) {
    config[name] = { type: value ? "string" : "boolean", ...(short && { short }) };
  }
  return parseArgs({ args, options: config, strict: false, tokens: true });
}

/**
 * @param {{ name: string, rawName: string, value?: string, inlineValue?: boolean }} token
 * @param {Record<string, Option>} options
 */
function checkOption({ name, rawName, value, inlineValue }, options) {
  if (!Object.hasOwn(options, name)) {
    const known = Object.keys(options).map((option) => `--${option}`);
    throw new UsageError(`unknown option ${rawName}.${suggestion(rawName, known)}`);
  }
  const expected = options[name].value;
  if (!expected && value !== undefined) throw new UsageError(`${rawName} takes no value`);
  if (expected && (!value || (!inlineValue && /^-\D/.test(value)))) {
    throw new UsageError(`${rawName} needs a value: ${rawName} ${expected}`);
  }
}
