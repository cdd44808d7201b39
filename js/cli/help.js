// `--help`, and the suggestion for a mistyped name.

import { distance } from "fastest-levenshtein";
import { print, printSection, printWrapped } from "./terminal.js";

/** @import { Command, Option } from "./command.js" */

/** @param {string} words */
const invocation = (words) => `codex-pair-state ${words}`;

/** @param {Record<string, Option>} options */
const optionLines = (options) =>
  Object.entries(options).map(([name, { short, value = "", help }]) => {
    const spelling = `${short ? `-${short},` : "   "} --${name} ${value}`;
    return `${spelling.padEnd(19)} ${help}`;
  });

/** @type {(commands: Record<string, Command>, options: Record<string, Option>) => void} */
export function printOverview(commands, options) {
  print("Inspect and fix the state that the codex-pair plugin keeps in .codex-pair/.");
  printSection("Usage", [invocation("COMMAND [OPTIONS]")]);
  printSection(
    "Commands",
    Object.entries(commands).map(([name, { summary }]) => `${name.padEnd(10)} ${summary}`),
  );
  printSection("Options", optionLines(options));
  printSection(
    "Examples",
    ["status", "why src/cart.js", "findings", "doctor --fix", "log --since 2h", "log --help"].map(invocation),
  );
  printSection("Exit status", ["0 success, 1 a failure or a finding of doctor, 2 wrong usage"]);
}

/** @type {(command: Command, options: Record<string, Option>) => void} */
export function printHelp({ summary, details, usage, examples }, options) {
  print(`${summary}.`);
  for (const line of details.split("\n")) printWrapped([], line);
  printSection("Usage", usage.map(invocation));
  printSection("Options", optionLines(options));
  printSection("Examples", examples.map(invocation));
}

/**
 * " Did you mean …?" with the name most like `typed`, or "" if none is close.
 * @param {string} typed
 * @param {string[]} names
 */
export function suggestion(typed, names) {
  const word = typed.toLowerCase().slice(0, 40);
  const [best] = names
    .map((name) => ({ name, edits: editsBetween(word, name) }))
    .filter(({ name, edits }) => edits <= (name.length > 3 ? 2 : 1))
    .sort((a, b) => a.edits - b.edits);
  return best ? ` Did you mean ${best.name}?` : "";
}

/**
 * A name that was cut short, or whose letters were swapped, is nearer than any other.
 * @type {(word: string, name: string) => number}
 */
function editsBetween(word, name) {
  const isAnagram = [...word].sort().join("") === [...name].sort().join("");
  return isAnagram || (word.length > 2 && name.startsWith(word)) ? 0 : distance(word, name);
}
