// Compiles the recipes of docs/writing-hooks.md against the installed package, and runs them as an agent would.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import ts from "typescript";
import { installed, node } from "./install/support.js";
import { ROOT, read, tempDir, times, write } from "./support/files.js";
import { needsGit, repository } from "./support/git.js";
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

/** The first example of a page. */
const exampleOf = (name, ...path) =>
  write(join(plugin, `${name}.mjs`), /^```js$(.*?)^```$/ms.exec(read(join(ROOT, ...path)))[1]);

/** The shapes of each agent's events, and whether it names the project's folder in a variable. */
const AGENTS = {
  "Claude Code": {
    events: { before: "PreToolUse", after: "PostToolUse", end: "Stop" },
    edit: (cwd, name) => ({ tool_name: "Write", tool_input: { file_path: join(cwd, name), content: "" } }),
    other: (cwd) => ({ tool_name: "Read", tool_input: { file_path: join(cwd, ".env") } }),
    namesProject: true,
  },
  Codex: {
    events: { before: "PreToolUse", after: "PostToolUse", end: "Stop" },
    edit: (_, name) => ({
      tool_name: "apply_patch",
      tool_input: { command: `*** Begin Patch\n*** Add File: ${name}\n+text\n*** End Patch\n` },
    }),
    other: () => ({ tool_name: "Bash", tool_input: { command: "cat .env" } }),
    namesProject: false,
  },
  "Gemini CLI": {
    events: { before: "BeforeTool", after: "AfterTool", end: "AfterAgent" },
    edit: (_, name) => ({ tool_name: "write_file", tool_input: { file_path: name, content: "" } }),
    other: () => ({ tool_name: "read_file", tool_input: { file_path: ".env" } }),
    namesProject: true,
  },
};

const environment = (dir) => ({
  CODEX_PAIR_BACKEND: BACKEND,
  XDG_STATE_HOME: dir,
  LOCALAPPDATA: dir,
  TMPDIR: dir,
});

/** A user with no state yet, whose agent has changed into a subfolder. Each method gives the message that is shown. */
function session(agent, hook) {
  const project = tempDir();
  const cwd = join(project, "src");
  fs.mkdirSync(cwd);
  const env = { ...environment(tempDir()), CLAUDE_PROJECT_DIR: agent.namesProject ? project : "" };
  async function send(moment, fields) {
    const input = JSON.stringify({ session_id: "s", cwd, hook_event_name: agent.events[moment], ...fields });
    const printed = await node([hook], { cwd, env, input });
    // Anything but one JSON object is hidden by Claude Code, and fails the hook on Codex.
    return printed === "" ? null : JSON.parse(printed).systemMessage;
  }
  const use = async (tool) =>
    [await send("before", tool), await send("after", tool)].filter(Boolean).join("|");
  return {
    project,
    cwd,
    edit: (name, fields) => use({ ...agent.edit(cwd, name), ...fields }),
    other: () => use(agent.other(cwd)),
    end: (fields) => send("end", fields),
  };
}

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

for (const [name, agent] of Object.entries(AGENTS)) {
  describe(name, () => {
    test("the README's example", async () => {
      const { edit, other } = session(agent, exampleOf("readme", "README.md"));
      assert.deepEqual([await edit("a.js"), await other()], ["", ""]);
      assert.match(await edit("b.js"), /commit/);
      assert.equal(await edit("c.js"), "");
    });

    test("the store's example", async () => {
      const { edit } = session(agent, exampleOf("store", "docs", "store.md"));
      for (const file of ["a.js", "b.js"]) await edit(file);
      assert.match(await edit("a.js"), /so far: 2$/);
    });

    test("count across a session", async () => {
      const { edit, other } = session(agent, count);
      assert.equal(await other(), "");
      const messages = await Promise.all(times(3).map(() => edit("a.js")));
      assert.deepEqual(
        messages.sort(),
        [1, 2, 3].map((n) => `Edit ${n} of this session`),
      );
    });

    test("warn once", async () => {
      const { edit, other } = session(agent, warn);
      const messages = [await edit("a.js"), await other(), await edit(".env"), await edit(".env")];
      assert.deepEqual(messages, ["", "", "Keep .env out of commits", ""]);
      assert.match(await edit(".env", { session_id: "another" }), /Keep/);
    });

    test("hand work to a later hook", async () => {
      const { cwd, edit, other, end } = session(agent, handOver);
      for (const file of ["a.js", "b.js", "a.js"]) assert.equal(await edit(file), "");
      await other();
      assert.deepEqual(
        [await end(), await end()],
        [`Edited ${join(cwd, "a.js")}, ${join(cwd, "b.js")}`, null],
      );
    });

    test("read what is new in the transcript", async () => {
      const transcript_path = join(tempDir(), "transcript.jsonl");
      const { end } = session(agent, follow);
      const look = () => end({ transcript_path });
      assert.deepEqual([await end({ transcript_path: null }), await look()], [null, null]);
      write(transcript_path, '{"type":"a"}\nnull\n7\n{"type":');
      assert.deepEqual([await look(), await look()], ["3 new: a, other", null]);
      fs.appendFileSync(transcript_path, '"b"}\n');
      assert.equal(await look(), "1 new: b");
      write(transcript_path, '{"type":"c"}\n'.repeat(5));
      assert.equal(await look(), "5 in all: c");
    });

    test("edit settings.json", agent.namesProject ? {} : needsGit, async () => {
      const { project, cwd, end } = session(agent, editSettings);
      if (!agent.namesProject) repository(project);
      const path = write(
        join(project, ".claude", "settings.json"),
        '{"n":1.0,"permissions":{"allow":["Read"]}}',
      );
      for (const _ of times(2)) assert.match(await end(), /^Bash\(npm test\) is allowed/);
      assert.equal(read(path), '{"n":1.0,"permissions":{"allow":["Read","Bash(npm test)"]}}');
      assert.deepEqual(fs.readdirSync(cwd), []);
    });
  });
}

test("without an event, or without a session's id, no hook stores or prints anything", async () => {
  const dir = tempDir();
  const anonymous = {
    hook_event_name: "PostToolUse",
    transcript_path: count,
    ...AGENTS.Codex.edit(dir, ".env"),
  };
  const examples = [exampleOf("readme", "README.md"), exampleOf("store", "docs", "store.md")];
  for (const hook of [count, warn, handOver, follow, ...examples]) {
    for (const input of ["", JSON.stringify(anonymous)])
      assert.equal(await node([hook], { cwd: dir, env: environment(dir), input }), "");
  }
  assert.deepEqual(fs.readdirSync(dir), []);
});

test("test a hook", async () => {
  fs.copyFileSync(count, join(plugin, "hook.mjs"));
  const run = () => node([testHook], { cwd: plugin, env: environment(tempDir()) });
  await run();
  write(join(plugin, "hook.mjs"), 'console.log("Edit 1");');
  await assert.rejects(run(), /Edit 2/);
});
