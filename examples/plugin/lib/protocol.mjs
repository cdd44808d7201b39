// A hook gets one JSON object on stdin, and may answer with one on stdout.

import { readHookInput } from "../vendor/input.mjs";

/**
 * Runs a hook. One that fails says why on stderr and exits with 1, which does not block the agent.
 * @param {(event: Record<string, any>) => Promise<object | undefined> | object | undefined} hook
 */
export async function runHook(hook) {
  try {
    const event = await readHookInput();
    if (!event) throw new Error("expected the agent's JSON object on stdin");
    const answer = await hook(event);
    if (answer) console.log(JSON.stringify(answer));
  } catch (error) {
    console.error(`example-reviewer: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
}
