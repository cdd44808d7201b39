// Loads a WASM module and drives its calls. The other side is `crates/wasm`.

import { bundleDir, fs, nodePath } from "../builtins.js";
import { messageOf, quietly } from "../report.js";
import { answerAsync, answerSync } from "./loops.js";
import { makeOps } from "./ops.js";

/** @import { Argument, Binding } from "../envelope.js" */
/** @import { Request } from "./ops.js" */

/**
 * @typedef {object} Exports
 * @property {(options: { module: WebAssembly.Module }) => void} initSync
 * @property {(pid: number, windows: boolean) => void} attach
 * @property {() => void} pushNull
 * @property {(number: number) => void} pushNumber
 * @property {(text: string) => void} pushText
 * @property {(bytes: Uint8Array) => void} pushBytes
 * @property {(id: number, name: string) => void} start
 * @property {(id: number) => void} resume
 */

/** @typedef {{ requests: Request[], closes: number[], envelope?: string }} Step */

/** The `kind` of the request that ends a call. */
const FINISH = 255;
/** The glue copies text character by character, which is slow until V8 has optimised it. */
const SHORT_TEXT = 200;

/** @typedef {{ file: string, glue: (host: object) => Exports }} WasmModule */

/**
 * @param {WasmModule} module
 * @returns {Binding}
 */
export function loadWasm({ file, glue }) {
  const path = nodePath.join(bundleDir(), file);
  const windows = process.platform === "win32";
  const ops = makeOps();
  /** What the module has asked for since it was last entered. */
  let asked = /** @type {Step} */ ({ requests: [], closes: [] });
  /** @type {number[]} */
  const freeIds = [];
  let nextId = 0;

  const wasm = glue({
    /** @type {(kind: number, path: string, bytes: Uint8Array, a: number, b: number, c: number, d: number) => void} */
    request(kind, path, bytes, a, b, c, d) {
      if (kind === FINISH) asked.envelope = path;
      // `bytes` is a view of the module's memory, which may move before the op runs.
      else asked.requests.push({ kind, path, bytes: bytes?.slice(), a, b, c, d });
    },
    close: (/** @type {number} */ descriptor) => asked.closes.push(descriptor),
    now: () => Date.now(),
    random: () => Math.random() * 2 ** 32,
  });
  try {
    wasm.initSync({ module: new WebAssembly.Module(fs.readFileSync(path)) });
  } catch (error) {
    throw new Error(`${path} cannot be loaded: ${messageOf(error)}`);
  }
  wasm.attach(process.pid, windows);

  /**
   * Runs call `id` until it ends or asks for more: from its start if it is named, else with its answers.
   * @param {number} id
   * @param {Argument[][]} lists
   * @param {string} [name]
   */
  function enter(id, lists, name) {
    asked = { requests: [], closes: [] };
    try {
      for (const values of lists) {
        for (const value of values) {
          if (value === null || value === undefined) wasm.pushNull();
          else if (typeof value === "object") wasm.pushBytes(value);
          else if (typeof value !== "string") wasm.pushNumber(Number(value));
          else if (value.length <= SHORT_TEXT) wasm.pushText(value);
          else wasm.pushBytes(Buffer.from(value));
        }
      }
      if (name === undefined) wasm.resume(id);
      else wasm.start(id, name);
      if (asked.envelope !== undefined) freeIds.push(id);
      return asked;
    } catch (cause) {
      throw new Error(`codex-pair-state hit a bug of its own: ${messageOf(cause)}`, { cause });
    }
  }

  /** @param {Request} request */
  const stepsOf = (request) => ops[request.kind](request);

  return {
    backend: "wasm",
    path,

    call(name, args) {
      const id = freeIds.pop() ?? nextId++;
      for (let step = enter(id, [args], name); ; ) {
        for (const descriptor of step.closes) quietly(() => fs.closeSync(descriptor));
        if (step.envelope !== undefined) return JSON.parse(step.envelope);
        step = enter(
          id,
          step.requests.map((request) => answerSync(stepsOf(request))),
        );
      }
    },

    async callAsync(name, args, signal) {
      const id = freeIds.pop() ?? nextId++;
      for (let step = enter(id, [args], name); ; ) {
        const closed = step.closes.map(
          (descriptor) => new Promise((resolve) => fs.close(descriptor, resolve)),
        );
        // Only Windows minds an open file in a rename or a removal. Elsewhere the next ops run meanwhile.
        if (windows) await Promise.all(closed);
        if (step.envelope !== undefined) return JSON.parse(step.envelope);
        const answers = await answerAll(step.requests.map(stepsOf), signal);
        for (const closing of closed) await closing;
        step = enter(id, answers);
      }
    },
  };
}

/**
 * @param {import("./ops.js").Steps[]} ops
 * @param {AbortSignal} [signal]
 * @returns {Promise<Argument[][]>}
 */
function answerAll(ops, signal) {
  return new Promise((resolve) => {
    const answers = new Array(ops.length);
    let pending = ops.length;
    ops.forEach((steps, index) => {
      answerAsync(steps, signal, (answer) => {
        answers[index] = answer;
        if (--pending === 0) resolve(answers);
      });
    });
  });
}
