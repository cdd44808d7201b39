// Drives a WASM module's calls. The other side is `crates/wasm`.

import { unpackOp } from "../../generated/calls.js";
import { builtin, fs } from "../builtins.js";
import { checkVersion, panicked } from "../envelope.js";
import { quietly } from "../report.js";
import { monotonic } from "../wait.js";
import { Gate } from "./gate.js";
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

/** @typedef {{ ops: Steps[], closes: number[], sleeps?: boolean, envelope?: string }} Step */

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
  /** What the module has asked for since it was last entered. */
  let asked = /** @type {Step} */ ({ ops: [], closes: [] });
  /** @type {number[]} */
  const freeIds = [];
  let nextId = 0;
  const gate = new Gate();
  /** @type {Set<number>} */
  const closesLate = new Set();

  const wasm = glue({
    /** @type {(kind: number, text: string, ...rest: unknown[]) => void} */
    request(kind, text, ...rest) {
      const op = unpackOp(kind, text, ...rest);
      if (op) asked.ops.push(stepsOf(op));
      else asked.envelope = text;
      asked.sleeps = op?.op === "sleep";
    },
    close: (/** @type {number} */ descriptor) => asked.closes.push(descriptor),
    allowLateClose: (/** @type {number} */ descriptor) => closesLate.add(descriptor).size,
    now: () => Date.now(),
    monotonic,
    random: () => Math.random() * 2 ** 32,
  });
  wasm.initSync({ module });
  wasm.attach(process.pid, process.platform === "win32");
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
        step.closes.forEach(close);
        if (step.envelope !== undefined) return JSON.parse(step.envelope);
        step = enter("resume", id, name, step.ops.map(answerSync));
      }
    },

    async callAsync(name, args, signal) {
      const admitted = gate.enter(name);
      if (admitted) await admitted;
      try {
        const id = freeIds.pop() ?? nextId++;
        for (let step = enter("start", id, name, [args]); ; ) {
          for (const descriptor of step.closes) {
            if (closesLate.delete(descriptor)) await closeInBackground(descriptor);
            else close(descriptor);
          }
          if (step.envelope !== undefined) return JSON.parse(step.envelope);
          // A waiter must not keep the holder's calls out.
          if (step.sleeps) gate.leave();
          const answers = await answerAll(step.ops, signal);
          if (step.sleeps) await gate.enter();
          step = enter("resume", id, name, answers);
        }
      } finally {
        gate.leave();
      }
    },
  };
}

/**
 * Closing a file waits for no disk, unless that frees its blocks.
 * @param {number} descriptor
 */
const close = (descriptor) => quietly(() => fs.closeSync(descriptor));

/**
 * A worker that exits cancels what it has asked of libuv, so there this has to be waited for.
 * @param {number} descriptor
 */
function closeInBackground(descriptor) {
  const closed = new Promise((resolve) => fs.close(descriptor, resolve));
  return builtin("node:worker_threads").isMainThread ? undefined : closed;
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
