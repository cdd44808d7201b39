import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { editedFiles } from "codex-pair-state/input";

const cwd = resolve("/shop/src");
const inProject = (...names) => names.map((name) => resolve(cwd, name));
const [CART] = inProject("cart.js");
const tool = (tool_name, tool_input) => ({ cwd, tool_name, tool_input });
const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");

test("each agent's edit of one file gives its absolute path", () => {
  for (const event of [
    ...["Write", "Edit", "MultiEdit"].map((name) => tool(name, { file_path: CART })),
    tool("NotebookEdit", { notebook_path: CART }),
    tool("write_file", { file_path: "cart.js" }),
    tool("replace", { file_path: "../src/cart.js" }),
    tool("apply_patch", { command: patch("*** Update File: cart.js", "@@", "-a", "+b") }),
    { hook_event_name: "afterFileEdit", file_path: CART, workspace_roots: ["/elsewhere"] },
    { cwd: "", workspace_roots: [cwd], tool_name: "Write", tool_input: { file_path: "cart.js" } },
    { cwd, toolName: "edit", toolArgs: { path: CART } },
    { cwd, toolName: "create", toolArgs: '{"path":"cart.js"}' },
    { cwd, toolName: "apply_patch", toolArgs: patch("*** Add File: cart.js", "+a") },
  ]) {
    assert.deepEqual(editedFiles(event), [CART], JSON.stringify(event));
  }
  assert.deepEqual(editedFiles({ tool_name: "write_file", tool_input: { file_path: "a" } }), [resolve("a")]);
});

test("a patch gives the files that it leaves changed, and nothing from their text", () => {
  const command = patch(
    "*** Add File: new file.md",
    "+*** Add File: added-text",
    "  *** Delete File: gone.js",
    "  *** Update File: old.js ",
    "*** Move to: lib/moved.js",
    "@@",
    " *** Update File: context",
    "-*** Move to: removed-text",
    `*** Update File: ${CART}`,
    "*** End of File",
    "*** Update File: cart.js",
  );
  for (const text of [command, command.replaceAll("\n", "\r\n")]) {
    assert.deepEqual(
      editedFiles(tool("apply_patch", { command: text })),
      inProject("new file.md", "lib/moved.js", "cart.js"),
    );
  }
});

test("any other event has none", () => {
  for (const event of [
    null,
    undefined,
    { hook_event_name: "Stop" },
    tool("Read", { file_path: CART }),
    tool("read_file", { file_path: CART }),
    tool("Bash", { command: `echo '${patch("*** Add File: a")}'` }),
    { hook_event_name: "beforeReadFile", file_path: CART },
    { toolName: "view", toolArgs: { path: CART } },
    ...[null, undefined, "{", { file_path: 1 }, { file_path: "" }, { command: {} }].flatMap((input) => [
      tool("Write", input),
      tool("apply_patch", input),
    ]),
  ]) {
    assert.deepEqual(editedFiles(event), [], JSON.stringify(event));
  }
});
