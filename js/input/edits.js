// Finds the files that an event's tool edits. Each agent has its own tools, and names their arguments differently.

import { nodePath } from "../support/builtins.js";

/** The tools that edit one file: four of Claude Code (and Cursor), two of Gemini CLI, and two of Copilot CLI. */
const FILE_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace", "create", "edit"];
/** Cursor's events that have the path at the top, and no tool. */
const FILE_EVENTS = ["afterFileEdit", "afterTabFileEdit"];

/**
 * The absolute paths that the event's tool creates or changes, in order and each once. It is `[]` for any
 * other event. A file that a patch deletes is left out, and one that it moves has its new path.
 * @param {object | null | undefined} event What `readHookInput` gave.
 * @returns {string[]}
 */
export function editedFiles(event) {
  const fields = Object(event);
  const folder = [fields.cwd, fields.workspace_roots?.[0]].find(isText) ?? ".";
  const paths = namedPaths(fields).filter(isText);
  return [...new Set(paths.map((path) => nodePath.resolve(folder, path)))];
}

/** @type {(value: unknown) => value is string} */
const isText = (value) => typeof value === "string" && value !== "";

/**
 * @param {Record<string, any>} event
 * @returns {unknown[]}
 */
function namedPaths(event) {
  if (FILE_EVENTS.includes(event.hook_event_name)) return [event.file_path];
  const tool = event.tool_name ?? event.toolName;
  const input = parsed(event.tool_input ?? event.toolArgs);
  if (tool === "apply_patch") return patchedPaths([input, input?.command].find(isText) ?? "");
  return FILE_TOOLS.includes(tool) ? [input?.file_path ?? input?.notebook_path ?? input?.path] : [];
}

/**
 * Copilot CLI may send a tool's arguments as JSON inside a string.
 * @param {any} input
 */
function parsed(input) {
  try {
    return typeof input === "string" ? JSON.parse(input) : input;
  } catch {
    return input;
  }
}

/**
 * The files of a patch in the format of Codex.
 * @param {string} patch
 */
function patchedPaths(patch) {
  const paths = [];
  let isInUpdate = false;
  for (const line of patch.split("\n")) {
    // Codex accepts an indented header, except in an update, where a space starts a line of the file's own text.
    /** @type {string} */
    const text = isInUpdate ? line.trimEnd() : line.trim();
    const [, action, path] = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)/s.exec(text) ?? [];
    if (!action) continue;
    if (action === "Move to" && isInUpdate) paths.pop();
    if (action !== "Delete File") paths.push(path);
    isInUpdate = action === "Update File" || action === "Move to";
  }
  return paths;
}
