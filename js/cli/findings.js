// `findings`: what the reviews found, and the hashes that acknowledge it.

import { printConcerns, tally } from "./concerns.js";
import { calls } from "./core.js";
import { commandLine, findFile, findProject, mentionDamage, pointingAt, shortPath } from "./project.js";
import { print, printHint, printJson, printWrapped, say } from "./terminal.js";
import { plural } from "./text.js";

/** @type {import("./command.js").Command} */
export const findings = {
  summary: "Show what the last review of each file found",
  usage: ["findings [FILE] [--all]"],
  details:
    "Gravest first, each with the hash that the stop gate knows it by. " +
    "Nested projects are included, and deleted files are left out.",
  options: { all: { help: "Show the acknowledged concerns too" } },
  maxOperands: 1,
  examples: ["findings", "findings src/cart.js --all"],
  run(options, [name]) {
    const { file, project: own } = name === undefined ? {} : findFile(name, options);
    const project = own ?? findProject(options, file);
    const { concerns, reviewedFiles, damagedLines, gaps } = calls.findings(project, file);
    const open = concerns.filter(({ acknowledged }) => !acknowledged);
    const shown = options.all ? concerns : open;
    const where = pointingAt(project, options);
    mentionDamage(damagedLines, where);
    for (const gap of gaps) say(gap);
    if (options.json) return printJson(shown.map(({ relative, outdated, ...concern }) => concern));

    printConcerns(shown);
    if (shown.length > 0) print();
    const subject = file && shortPath(project, file);
    const hidden = concerns.length - shown.length;
    const more = hidden > 0 ? ` --all adds ${plural(hidden, "acknowledged one")}.` : "";
    const some = `${plural(open.length, "open finding")}: ${tally(open)}`;
    printWrapped([], `${open.length > 0 ? some : none(subject, reviewedFiles)}.${more}`, "bold");
    const first = open.find(({ hash }) => hash);
    if (first) {
      const owner = pointingAt(first.project ?? project, options);
      printHint("To accept one", commandLine(`ack ${first.hash} "by design"`, owner));
    } else if (reviewedFiles === 0) {
      printHint("Next", commandLine(file ? "why" : "status", where, file));
    }
  },
};

/** @type {(file: string | undefined, reviewedFiles: number) => string} */
function none(file, reviewedFiles) {
  if (reviewedFiles > 0) return `No open findings in ${file ?? plural(reviewedFiles, "reviewed file")}`;
  return `No findings: the log has no review of ${file ? `${file}, or the file is gone` : "a file that exists"}`;
}
