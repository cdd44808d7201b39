// What the hooks remember between their runs.

import { setTimeout as sleep } from "node:timers/promises";
import { openStore } from "../vendor/store.mjs";

const NAME = "example-reviewer";
/** The agent's folder for this plugin's data. Without one, the store goes to the user's folder for state. */
const dir = process.env.CLAUDE_PLUGIN_DATA || undefined;
const QUIET_MS = Number(process.env.EXAMPLE_DEBOUNCE_MS || 200);
const DAY_MS = 86_400_000;

/** @import { Store } from "../vendor/store.mjs" */

/** @typedef {Store<{ "last-command": { hash: string, runs: number } }>} SessionStore */

/**
 * It fails open, because the guard that uses it must go on guarding on a full disk.
 * @type {(sessionId: string) => SessionStore}
 */
export const sessionStore = (sessionId) => openStore(NAME, { dir, sessionId, failOpen: true });

/**
 * Counts an edit of `file`, and waits a moment. Of a burst of edits, only the last gets `true`.
 * @param {string} projectDir
 * @param {string} file
 */
export async function isLastOfBurst(projectDir, file) {
  /** @type {Store<Record<string, number>>} */
  const edits = openStore(NAME, { dir, projectDir, ttlMs: DAY_MS });
  const ours = edits.update(file, (count = 0) => count + 1);
  await sleep(QUIET_MS);
  return (edits.get(file) ?? ours) === ours;
}
