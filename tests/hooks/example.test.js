import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { buildPhasePath } from "codex-pair-state/hooks";
import { ROOT, read, tempDir, write } from "../support/files.js";
import { BACKEND } from "../support/processes.js";

const HOOK = join(ROOT, "examples", "plugin", "hooks", "pre-tool-use.mjs");

/** A new session, as a function from a tool call to the hook's decision. */
const session = (cwd) => (tool_name, tool_input) => {
  const input = JSON.stringify({ session_id: "s", cwd, tool_name, tool_input });
  const env = {
    ...process.env,
    CLAUDE_PLUGIN_DATA: cwd,
    CODEX_PAIR_BACKEND: BACKEND === "wasm" ? BACKEND : "",
  };
  const answer = execFileSync(process.execPath, [HOOK], { input, env, encoding: "utf8" });
  return answer ? JSON.parse(answer).hookSpecificOutput.permissionDecision : "none";
};

test("the example asks before Stryker runs, but not when it is mentioned", () => {
  const use = session(tempDir());
  assert.equal(use("Bash", { command: "cd src\ndotnet stryker" }), "ask");
  assert.equal(use("Bash", { command: "echo dotnet stryker" }), "none");
});

test("the example guards PowerShell's commands too", () => {
  const [{ matcher }] = JSON.parse(read(join(HOOK, "..", "hooks.json"))).hooks.PreToolUse;
  assert.ok(matcher.split("|").includes("PowerShell"));
  assert.equal(session(tempDir())("PowerShell", { command: "cd src; dotnet stryker" }), "ask");
});

test("the example asks at the fourth run of a command, until something is edited", () => {
  const use = session(tempDir());
  const run = () => use("Bash", { command: "npm test" });
  assert.deepEqual([run(), run(), run(), run()], ["none", "none", "none", "ask"]);
  assert.deepEqual([use("Edit", { file_path: "a.test.js" }), run()], ["none", "none"]);
});

test("the example freezes tests during a refactoring", () => {
  const project = tempDir();
  write(buildPhasePath(project), JSON.stringify({ phase: "refactor", written_at: new Date() }));
  const use = session(project);
  assert.equal(use("Write", { file_path: "A.cs", content: "[Fact]" }), "deny");
  assert.equal(use("Edit", { file_path: "a.js" }), "none");
});
