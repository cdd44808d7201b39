// The event on a hook's standard input. It loads no backend, since most events are none of a hook's business.

import { checkNumber, checkOptions } from "../support/arguments.js";
import { debug, messageOf, quietly } from "../support/report.js";

const DEFAULTS = { timeoutMs: 5000, maxBytes: 64 << 20 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** After this long without more input, what has come may be all. */
const LULL_MS = 10;

/**
 * The fields that agents commonly send. None is checked.
 * @typedef {{
 *   session_id?: string,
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
 * The JSON object on standard input, or `null` if there is none. It never throws. A whole object counts
 * even if the pipe stays open, and the process can then end.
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
    if (stdin.isTTY) throw new Error("it is a terminal");
    if (!stdin.readable) throw new Error("it has been read already");
    const value = await readValue(stdin, limit("timeoutMs"), limit("maxBytes")).finally(() =>
      stdin.destroy(),
    );
    if (typeof value !== "object" || value === null || Array.isArray(value))
      throw new Error("it is no object");
    return /** @type {T} */ (value);
  } catch (error) {
    debug(`no event on standard input: ${messageOf(error)}`);
    return null;
  }
}

/**
 * The JSON value that `stream` has given, as soon as it is whole.
 * @param {NodeJS.ReadableStream} stream
 * @param {number} timeoutMs
 * @param {number} maxBytes
 * @returns {Promise<unknown>}
 */
function readValue(stream, timeoutMs, maxBytes) {
  /** @type {Buffer[]} */
  const chunks = [];
  /** @type {NodeJS.Timeout | undefined} */
  let lull;
  /** @type {NodeJS.Timeout | undefined} */
  let deadline;
  let size = 0;
  return new Promise((resolve, reject) => {
    /** @param {(error: unknown) => void} [otherwise] */
    const parse = (otherwise) => {
      try {
        resolve(JSON.parse(decode(Buffer.concat(chunks))));
      } catch (error) {
        otherwise?.(error);
      }
    };
    const giveUp = () => parse(() => reject(new Error(`it is not whole after ${timeoutMs} ms`)));
    // A busy process comes to its timers before it comes to the input that is waiting.
    deadline = setTimeout(() => setImmediate(giveUp), Math.min(timeoutMs, LONGEST_TIMER_MS));
    stream.on("error", reject).on("end", () => parse(reject));
    stream.on("data", (data) => {
      const chunk = typeof data === "string" ? Buffer.from(data) : data;
      size += chunk.length;
      if (size > maxBytes) return reject(new Error(`it is larger than ${maxBytes} bytes`));
      // Most events are one chunk. To parse after each of many would take quadratic time.
      if (chunks.push(chunk) === 1) return parse();
      clearTimeout(lull);
      lull = setTimeout(parse, LULL_MS + size / 1e6);
    });
  }).finally(() => [lull, deadline].forEach(clearTimeout));
}

/**
 * PowerShell may pipe a byte order mark, or UTF-16.
 * @param {Buffer} bytes
 */
function decode(bytes) {
  const isBigEndian = bytes[0] === 0xfe || bytes[0] === 0;
  const isWide = isBigEndian || bytes[0] === 0xff || bytes[1] === 0;
  return (isBigEndian ? bytes.swap16() : bytes).toString(isWide ? "utf16le" : "utf8").trimStart();
}
