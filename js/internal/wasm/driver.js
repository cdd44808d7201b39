// Drives a WASM module's calls. The other side is `crates/wasm`.

import { unpackOp } from "../../generated/calls.js";
import { fs } from "../builtins.js";
import { checkVersion, panicked } from "../envelope.js";
import { quietly } from "../report.js";
import { monotonic } from "../wait.js";
import { answerAsync, answerSync } from "./loops.js";
import { stepsOf } from "./ops.js";

/** @import { Argument, Binding } from "../envelope.js" */
/** @import { Steps } from "./ops.js" */

/**
 * @typedef {object} Exports
 * @property {(options: { module: WebAssembly.Module }) => void} initSync
 * @property {(pid: number, windows: boolean) => void} attach
 * @property {() => void} clear
 * @property {() => void} pushNull
 * @property {(number: number) => void} pushNumber
 * @property {(text: string) => void} pushText
 * @property {(bytes: Uint8Array) => void} pushBytes
 * @property {(id: number, name: string) => void} start
 * @property {(id: number) => void} resume
 */

/** @typedef {{ ops: Steps[], closes: number[], envelope?: string }} Step */

/** The glue copies text character by character, which is slow until V8 has optimised it. */
const SHORT_TEXT = 200;

/** @typedef {(host: object) => Exports} Glue */

/**
 * @param {WebAssembly.Module} module
 * @param {Glue} glue
 * @param {string} path
 * @returns {Binding}
 */
export function bind(module, glue, path) {
  const windows = process.platform === "win32";
  /** What the module has asked for since it was last entered. */
  let asked = /** @type {Step} */ ({ ops: [], closes: [] });
  /** @type {number[]} */
  const freeIds = [];
  let nextId = 0;

  const wasm = glue({
    /** @type {(kind: number, text: string, ...rest: unknown[]) => void} */
    request(kind, text, ...rest) {
      const op = unpackOp(kind, text, ...rest);
      if (op) asked.ops.push(stepsOf(op));
      else asked.envelope = text;
    },
    close: (/** @type {number} */ descriptor) => asked.closes.push(descriptor),
    now: () => Date.now(),
    monotonic,
    random: () => Math.random() * 2 ** 32,
  });
  wasm.initSync({ module });
  wasm.attach(process.pid, windows);
  checkVersion(asked.envelope);

  /**
   * Runs call `id` until it ends or asks for more.
   * @param {"start" | "resume"} how
   * @param {number} id
   * @param {string} name
   * @param {Argument[][]} lists Its arguments, or the answers to its ops.
   */
  function enter(how, id, name, lists) {
    asked = { ops: [], closes: [] };
    try {
      wasm.clear();
      for (const values of lists) {
        for (const value of values) {
          if (value === null || value === undefined) wasm.pushNull();
          else if (typeof value === "object") wasm.pushBytes(value);
          else if (typeof value !== "string") wasm.pushNumber(Number(value));
          else if (value.length <= SHORT_TEXT) wasm.pushText(value);
          else wasm.pushBytes(Buffer.from(value));
        }
      }
      if (how === "resume") wasm.resume(id);
      else wasm.start(id, name);
      if (asked.envelope !== undefined) freeIds.push(id);
      return asked;
    } catch (cause) {
      throw panicked(name, cause);
    }
  }

  return {
    backend: "wasm",
    path,

    call(name, args) {
      const id = freeIds.pop() ?? nextId++;
      for (let step = enter("start", id, name, [args]); ; ) {
        for (const descriptor of step.closes) quietly(() => fs.closeSync(descriptor));
        if (step.envelope !== undefined) return JSON.parse(step.envelope);
        step = enter("resume", id, name, step.ops.map(answerSync));
      }
    },

    async callAsync(name, args, signal) {
      const id = freeIds.pop() ?? nextId++;
      for (let step = enter("start", id, name, [args]); ; ) {
        const closed = step.closes.map(
          (descriptor) => new Promise((resolve) => fs.close(descriptor, resolve)),
        );
        // Only Windows minds an open file in a rename or a removal. Elsewhere the next ops run meanwhile.
        if (windows) await Promise.all(closed);
        if (step.envelope !== undefined) return JSON.parse(step.envelope);
        const answers = await answerAll(step.ops, signal);
        for (const closing of closed) await closing;
        step = enter("resume", id, name, answers);
      }
    },
  };
}

/**
 * @param {Steps[]} ops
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
