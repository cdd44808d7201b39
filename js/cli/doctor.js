// `doctor`: presents the core's findings.

import { backendInfo } from "../state.js";
import { calls } from "./core.js";
import { addonProblem, environment, loadAnyBackend, platformHasAddon } from "./diagnosis.js";
import { placeOf } from "./entries.js";
import { commandLine, findProject, shortPath } from "./project.js";
import { paint, print, printHint, printJson, printWrapped } from "./terminal.js";
import { oneLine, plural } from "./text.js";

/** @import { Finding } from "../generated/calls.js" */

/** @type {import("./command.js").Command} */
export const doctor = {
  summary: "Find damaged files, dead locks and bad settings",
  usage: ["doctor [--fix]"],
  details:
    "Changes nothing without --fix, and exits with 1 while anything is wrong.\n" +
    "--fix keeps damaged files in .codex-pair/state/set-aside/. It never ends a pause, frees a live lock " +
    "or edits context.md, include or ignore.",
  options: { fix: { help: "Fix what is safe to fix" } },
  examples: ["doctor", "doctor --fix"],
  run(options) {
    const backendError = loadAnyBackend();
    const project = findProject(options);
    const env = environment(project, backendError);
    const { findings, fixed } = options.fix
      ? calls.fix(project, env)
      : { findings: calls.examine(project, env), fixed: [] };
    const backend = backendInfo();
    if (findings.length > 0) process.exitCode = 1;
    if (options.json) return printJson({ project, backend, findings, fixed });

    print(paint("dim", "Project  "), project);
    printWrapped(
      [paint("dim", "Backend  ")],
      `${backend.backend} ${backend.version}, because ${whyBackend(backend)}`,
    );
    print(paint("dim", "         "), backend.path);
    for (const finding of [...fixed, ...findings]) {
      print();
      printFinding(project, finding, !findings.includes(finding), options);
    }
    print();
    print(paint(findings.length > 0 ? "bold" : "green", summary(findings, fixed)));
    for (const dir of calls.nestedProjects(project).projects) {
      printHint("For a nested project", commandLine("doctor", { dir }));
    }
  },
};

/** @param {import("../state/plugin.js").BackendInfo} info */
function whyBackend({ backend }) {
  if (process.env.CODEX_PAIR_BACKEND) return "CODEX_PAIR_BACKEND asks for it";
  if (backend === "native") return "the addon loaded";
  if (!platformHasAddon()) return `there is no addon for ${process.platform}-${process.arch}`;
  return addonProblem() ?? "this is a vendored copy";
}

/** @type {(project: string, finding: Finding, isFixed: boolean, options: { dir?: string }) => void} */
function printFinding(project, finding, isFixed, options) {
  const { kind, cause, cure, command, keptAt, error } = finding;
  const title = placeOf(project, finding) ?? (kind === "no-addon" ? "the addon" : "the environment");
  print(isFixed ? paint("green", "Fixed    ") : paint("red", "Problem  "), paint("bold", title));
  /** @type {(label: string, text: string) => void} */
  const detail = (label, text) => printWrapped([paint("dim", `  ${label.padEnd(7)}`)], text);
  detail("Cause", oneLine(cause));
  if (keptAt) detail("Kept", shortPath(project, keptAt));
  if (isFixed) return;
  detail("Cure", cure);
  if (error) detail("Failed", error);
  else if (command) print(paint("dim", "  Run    "), commandLine(command, options));
}

/** @type {(findings: Finding[], fixed: Finding[]) => string} */
function summary(findings, fixed) {
  if (fixed.length > 0) return `Fixed ${plural(fixed.length, "problem")}; ${findings.length || "none"} left.`;
  if (findings.length === 0) return "No problems found.";
  const fixable = findings.filter(({ fixable, error }) => fixable && !error).length;
  return `${plural(findings.length, "problem")}; ${fixable || "none"} fixable with --fix.`;
}
