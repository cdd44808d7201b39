import { asyncCalls } from "../backend/primitives.js";
import { checkNumber, checkOptions, checkString, unlessIndex } from "../support/arguments.js";
import { builtin, nodePath } from "../support/builtins.js";
import { checkPath } from "../support/paths.js";

/**
 * @typedef {object} Payload
 * @property {"inline" | "file"} mode
 * @property {string} text
 * @property {string | null} path The file, unless the payload is inline.
 * @property {number} bytes
 * @property {() => Promise<null | "missing" | "partial">} probe What has happened to the file since.
 * @property {() => Promise<void>} cleanup Removes the file. It never throws.
 */

/**
 * Prepares text for a child process. Small text stays inline, and large text goes into a private file.
 * Now and then it sweeps the payloads in `dir` that are over an hour old.
 * @param {string} text
 * @param {{ dir?: string | URL, inlineMaxBytes?: number }} [options] `dir` is by default a private temporary folder.
 * @returns {Promise<Payload>}
 */
export async function stagePayload(text, options) {
  const bytes = Buffer.byteLength(checkString("text", text));
  const { dir, inlineMaxBytes } = checkOptions(unlessIndex(options), "dir", "inlineMaxBytes");
  const folder = dir === undefined ? undefined : checkPath("dir", dir);
  if (bytes <= (checkNumber("inlineMaxBytes", inlineMaxBytes) ?? 16_384)) {
    return { mode: "inline", text, path: null, bytes, probe: async () => null, cleanup: async () => {} };
  }
  const path = await asyncCalls.stagePayload(folder ?? (await privateFolder()), text);
  return {
    mode: "file",
    text,
    path,
    bytes,
    probe: () => asyncCalls.probePayload(path, bytes),
    async cleanup() {
      await asyncCalls.removePayload(path);
    },
  };
}

async function privateFolder() {
  const uid = process.geteuid?.();
  const folder = nodePath.resolve(builtin("node:os").tmpdir(), `codex-pair-state-payloads-${uid ?? "user"}`);
  await asyncCalls.createPrivateDir(folder, uid);
  return folder;
}
