// PreToolUse: freezes the tests during a refactoring, and asks before a slow or a pointless command.

import { resolve } from "node:path";
import { sessionStore } from "../lib/memory.mjs";
import { runHook } from "../lib/protocol.mjs";
import { cksum, isStrykerInvocation, isTestFile, readBuildPhase } from "../vendor/hooks.mjs";

/** @import { SessionStore } from "../lib/memory.mjs" */

const MAX_RUNS_WITHOUT_EDIT = 3;
const SHELL_TOOLS = ["Bash", "PowerShell"];

await runHook(({ tool_name: tool, tool_input: input, session_id: session, cwd = "." }) => {
  const store = sessionStore(session);
  if (SHELL_TOOLS.includes(tool) && input?.command) return beforeCommand(store, input.command);
  if (input?.file_path) return beforeEdit(store, cwd, input.file_path, input.content);
});

/**
 * @param {SessionStore} store
 * @param {string} command
 */
function beforeCommand(store, command) {
  const hash = cksum(command);
  const { runs } = store.update("last-command", (last) => ({
    hash,
    runs: last?.hash === hash ? last.runs + 1 : 1,
  }));
  if (isStrykerInvocation(command)) return decide("ask", "A Stryker.NET run can take hours.");
  if (runs > MAX_RUNS_WITHOUT_EDIT) return decide("ask", `This is run ${runs} with no edit in between.`);
}

/**
 * @param {SessionStore} store
 * @param {string} cwd
 * @param {string} file
 * @param {string} [content]
 */
function beforeEdit(store, cwd, file, content) {
  if (readBuildPhase(cwd).state?.phase === "refactor" && isTestFile(resolve(cwd, file), content)) {
    return decide("deny", "Tests stay as they are during a refactoring.");
  }
  store.delete("last-command");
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
