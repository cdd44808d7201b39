// PreToolUse: freezes the tests during a refactoring, and asks before a slow or a pointless command.

import { resolve } from "node:path";
import { runHook } from "../lib/protocol.mjs";
import {
  cksum,
  guardStateFile,
  guardStateKey,
  isStrykerInvocation,
  isTestFile,
  readBuildPhase,
  updateGuardState,
} from "../vendor/hooks.mjs";

const MAX_RUNS_WITHOUT_EDIT = 3;
const SHELL_TOOLS = ["Bash", "PowerShell"];

await runHook(({ tool_name: tool, tool_input: input, session_id: session, cwd = "." }) => {
  const guard = guardStateFile(guardStateKey(session, cwd));
  if (SHELL_TOOLS.includes(tool) && input?.command) return beforeCommand(guard, input.command);
  if (input?.file_path) return beforeEdit(guard, cwd, input.file_path, input.content);
});

/**
 * @param {string} guard
 * @param {string} command
 */
function beforeCommand(guard, command) {
  const hash = cksum(command);
  const { count } = updateGuardState(guard, (last) => ({
    hash,
    count: last.hash === hash && !last.edited ? last.count + 1 : 1,
    edited: false,
  }));
  if (isStrykerInvocation(command)) return decide("ask", "A Stryker.NET run can take hours.");
  if (count > MAX_RUNS_WITHOUT_EDIT) return decide("ask", `This is run ${count} with no edit in between.`);
}

/**
 * @param {string} guard
 * @param {string} cwd
 * @param {string} file
 * @param {string} [content]
 */
function beforeEdit(guard, cwd, file, content) {
  if (readBuildPhase(cwd).state?.phase === "refactor" && isTestFile(resolve(cwd, file), content)) {
    return decide("deny", "Tests stay as they are during a refactoring.");
  }
  updateGuardState(guard, (last) => ({ ...last, edited: true }));
}

/**
 * @param {"ask" | "deny"} permissionDecision
 * @param {string} permissionDecisionReason
 */
function decide(permissionDecision, permissionDecisionReason) {
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
  };
}
