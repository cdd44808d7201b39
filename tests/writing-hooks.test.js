// Compiles the recipes of docs/writing-hooks.md against the installed package, and runs them as an agent would.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { installed, node } from "./install/support.js";
import { ROOT, read, tempDir, times, write } from "./support/files.js";
import { BACKEND } from "./support/processes.js";

const plugin = installed();
const page = read(join(ROOT, "docs", "writing-hooks.md"));
const sources = [...page.matchAll(/^```ts$(.*?)^```$/gms)].map(([, code], index) =>
  write(join(plugin, `recipe-${index}.mts`), code),
);
const program = ts.createProgram(sources, {
  strict: true,
  exactOptionalPropertyTypes: true,
  module: ts.ModuleKind.Node16,
  target: ts.ScriptTarget.ES2022,
  lib: ["lib.es2022.d.ts"],
  types: ["node"],
  typeRoots: [join(ROOT, "node_modules", "@types")],
});
program.emit();
const [count, warn, handOver, follow, editSettings, testHook, ...untested] = sources.map((path) =>
  path.replace(/mts$/, "mjs"),
);

/** A user with no state yet, as a function that runs a hook. */
function user(cwd = tempDir()) {
  const env = { CODEX_PAIR_BACKEND: BACKEND, XDG_STATE_HOME: cwd, LOCALAPPDATA: cwd, TMPDIR: cwd };
  return (hook, event) => node([hook], { cwd, env, input: JSON.stringify({ session_id: "s", ...event }) });
}
const editOf = (file_path) => ({ hook_event_name: "PostToolUse", tool_input: { file_path } });

test("the recipes compile strictly, and nothing in them is any", () => {
  const checker = program.getTypeChecker();
  const problems = [];
  const visit = (node) => {
    if (ts.isImportDeclaration(node)) return;
    if (ts.isIdentifier(node) && checker.getTypeAtLocation(node).flags & ts.TypeFlags.Any)
      problems.push(node.text);
    ts.forEachChild(node, visit);
  };
  for (const file of sources.map((path) => program.getSourceFile(path))) {
    visit(file);
    const errors = ts.getPreEmitDiagnostics(program, file);
    problems.push(...errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n")));
  }
  assert.deepEqual([problems, untested], [[], []]);
});

test("count across a session", async () => {
  const run = user();
  const answers = await Promise.all(times(3).map(() => run(count)));
  assert.deepEqual(answers.join().match(/\d/g).sort(), ["1", "2", "3"]);
});

test("warn once", async () => {
  const run = user();
  assert.equal(await run(warn, editOf("a.js")), "");
  assert.match(await run(warn, editOf(".env")), /Keep \.env/);
  assert.equal(await run(warn, editOf(".env")), "");
});

test("hand work to a later hook", async () => {
  const run = user();
  for (const file of ["a.js", "b.js", "a.js"]) await run(handOver, editOf(file));
  const stop = () => run(handOver, { hook_event_name: "Stop" });
  assert.deepEqual([await stop(), await stop()], ["Edited a.js\nEdited b.js\n", ""]);
});

test("read what is new in the transcript", async () => {
  const run = user();
  const transcript_path = write(join(tempDir(), "t.jsonl"), '{"type":"user"}\n{}\n{"type":"user"}\n{"type":');
  assert.match(await run(follow, { transcript_path }), /^2 new/);
  fs.appendFileSync(transcript_path, '"user"}\n');
  assert.match(await run(follow, { transcript_path }), /^1 new/);
});

test("edit settings.json", async () => {
  const project = tempDir();
  const path = write(join(project, ".claude", "settings.json"), '{"n":1.0,"permissions":{"allow":["Read"]}}');
  for (const _ of times(2)) await user(project)(editSettings);
  assert.equal(read(path), '{"n":1.0,"permissions":{"allow":["Read","Bash(npm test)"]}}');
});

test("test a hook", async () => {
  fs.copyFileSync(count, join(plugin, "hook.mjs"));
  await user(plugin)(testHook);
  write(join(plugin, "hook.mjs"), 'console.log("Edit 1");');
  await assert.rejects(user(plugin)(testHook), /Edit 2/);
});
