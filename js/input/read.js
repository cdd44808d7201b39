// Reads the event on a hook's standard input.

import { checkNumber, checkOptions } from "../support/arguments.js";
import { debug, messageOf, quietly, warn } from "../support/report.js";
import { MAX_TIMER_MS } from "../support/wait.js";

const DEFAULTS = { timeoutMs: 5000, maxBytes: 64 << 20 };
/** After this long without more input, we check whether the object is whole. */
const PAUSE_MS = 10;
/** How long a whole object waits for its newline. A writer that sent it after the hook's exit would get EPIPE. */
const NEWLINE_MS = 500;

/**
 * The fields that agents commonly send. None is checked.
 * @typedef {{
 *   session_id?: string,
 *   agent_id?: string,
 *   transcript_path?: string | null,
 *   cwd?: string,
 *   hook_event_name?: string,
 *   tool_name?: string,
 *   tool_input?: Record<string, unknown>,
 *   [field: string]: unknown,
 * }} HookInput
 */

/**
 * @typedef {object} HookInputOptions
 * @property {number} [timeoutMs] How long to wait for a whole object, 5000 by default.
 * @property {number} [maxBytes] The most input to take, 64 MiB by default.
 */

/**
 * The JSON object on standard input, with `session_id` set whatever the agent calls it. It never throws:
 * no input gives `null`, and so does input that is broken, too large or too late, with a line on stderr.
 * A whole object counts even if the pipe stays open, and the process can then end.
 * @template {object} [T=HookInput]
 * @param {HookInputOptions} [options]
 * @returns {Promise<T | null>}
 */
export async function readHookInput(options) {
  const given = quietly(() => checkOptions(options, "timeoutMs", "maxBytes"));
  const limit = (/** @type {keyof typeof DEFAULTS} */ name) =>
    quietly(() => checkNumber(name, given?.[name])) ?? DEFAULTS[name];
  try {
    const { stdin } = process;
    if (!stdin.readable || stdin.readableDidRead) throw new Error("it has been read already");
    const event = stdin.isTTY ? undefined : await readValue(stdin, limit("timeoutMs"), limit("maxBytes"));
    if (event !== undefined) return /** @type {T} */ (withSessionId(event));
    debug("there is no event on standard input");
  } catch (error) {
    warn(`cannot read the event on standard input: ${messageOf(error)}`);
  }
  return null;
}

/**
 * Copilot CLI calls the session `sessionId`, and Cursor `conversation_id`.
 * @param {any} event
 */
function withSessionId(event) {
  if (typeof event !== "object" || event === null || Array.isArray(event))
    throw new Error("it is not a JSON object");
  const id = [event.sessionId, event.conversation_id].find((id) => typeof id === "string" && id !== "");
  if (id) event.session_id ||= id;
  return event;
}

/**
 * The JSON value that `stream` gives, or `undefined` if it ends with nothing but white space.
 * @param {NodeJS.ReadStream} stream
 * @param {number} timeoutMs
 * @param {number} maxBytes
 * @returns {Promise<unknown>}
 */
function readValue(stream, timeoutMs, maxBytes) {
  /** @type {Buffer[]} */
  const chunks = [];
  /** @type {NodeJS.Timeout | undefined} */
  let pause;
  /** @type {NodeJS.Timeout | undefined} */
  let deadline;
  let size = 0;
  const text = () => decode(Buffer.concat(chunks)).trimStart();

  return new Promise((resolve, reject) => {
    /** @param {string} problem What to report if the input so far does not parse. */
    function finish(problem) {
      try {
        const input = text();
        resolve(input === "" && stream.readableEnded ? undefined : JSON.parse(input));
      } catch (error) {
        reject(new Error(`${problem} (${messageOf(error)})`));
      }
    }
    function finishIfWhole() {
      try {
        const input = text();
        const value = JSON.parse(input);
        if (input.endsWith("\n")) resolve(value);
        else pause = setTimeout(resolve, NEWLINE_MS, value);
      } catch {
        // The rest may still come.
      }
    }
    // A busy process runs its timers before it reads the input that is waiting, so the reader gets one more turn.
    const giveUp = () => setImmediate(finish, `it is not whole after ${timeoutMs} ms`);
    deadline = setTimeout(giveUp, Math.min(timeoutMs, MAX_TIMER_MS));
    stream.on("error", reject);
    stream.on("end", () => finish("it is not valid JSON"));
    stream.on("data", (data) => {
      const chunk = typeof data === "string" ? Buffer.from(data) : data;
      size += chunk.length;
      if (size > maxBytes) return reject(new Error(`it is larger than ${maxBytes} bytes`));
      chunks.push(chunk);
      clearTimeout(pause);
      // Parsing after each of many chunks would take quadratic time.
      pause = setTimeout(finishIfWhole, PAUSE_MS + size / 1e6);
    });
  }).finally(() => {
    [pause, deadline].forEach(clearTimeout);
    chunks.length = 0;
    discardRest(stream);
  });
}

/**
 * Lets the writer of a pipe finish without an error, while the process is free to end.
 * @param {NodeJS.ReadStream} stream
 */
function discardRest(stream) {
  stream.removeAllListeners("data");
  // A file has no `unref`, and no writer.
  if (stream.readable && typeof stream.unref === "function") stream.resume().unref();
  else stream.destroy();
}

/**
 * PowerShell may pipe UTF-16, which starts with a byte order mark.
 * @param {Buffer} bytes
 */
function decode(bytes) {
  const mark = bytes.toString("hex", 0, 2);
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}
