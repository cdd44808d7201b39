// Drives a WASM module's calls: it performs the file operations that a call asks for, until the call ends.
// The other side is `crates/wasm`.

import { builtin, fs } from "../../support/builtins.js";
import { quietly } from "../../support/report.js";
import { checkVersion, panicked, parseEnvelope } from "../envelope.js";
import { Gate } from "./gate.js";
import { close, requested } from "./imports.js";
import { answerAsync, answerSync } from "./loops.js";

/** @import { Argument, Binding } from "../envelope.js" */

/** A panic runs no destructors on WASM, so this call frees the locks that the panicked call held. */
const CLEAN_UP = "clean_up_after_panic";
/** `Buffer.from` encodes several times as fast as the glue, but past this length its copy costs too much memory. */
const HUGE_TEXT = 1 << 20;

/**
 * What wasm-bindgen generates. Every WASM binary built from `crates/wasm` has the same exports.
 * @typedef {typeof import("../../generated/wasm/state.js")} Glue
 */

/**
 * @param {Glue} glue
 * @param {Uint8Array} binary
 * @param {string} path
 * @returns {Binding}
 */
export function bind(glue, binary, path) {
  glue.initSync({ module: binary });
  checkVersion(glue.version());
  glue.attach(process.pid, process.platform === "win32");
  const gate = new Gate();

  return {
    backend: "wasm",
    path,

    call: (name, args) => runSync(glue, name, args),

    async callAsync(name, args, signal) {
      const admitted = gate.enter(name);
      if (admitted) await admitted;
      try {
        const advance = start(glue, name, args);
        for (let step = advance(); ; ) {
          for (const descriptor of step.lateCloses) await closeInBackground(descriptor);
          if (step.envelope) return parseEnvelope(step.envelope);
          // The gate limits how many calls run at once. A sleeping call is waiting for a lock, so it leaves the
          // gate, which the lock's holder may have to pass.
          const sleeps = step.ops[0].op === "sleep";
          if (sleeps) gate.leave();
          const answers =
            step.isBlocking && !sleeps
              ? step.ops.map(answerSync)
              : await Promise.all(
                  step.ops.map((op) => new Promise((resolve) => answerAsync(op, signal, resolve))),
                );
          if (sleeps) await gate.enter();
          step = advance(answers.flat());
        }
      } finally {
        gate.leave();
      }
    },
  };
}

/**
 * @param {Glue} glue
 * @param {string} name
 * @param {Argument[]} args
 */
function runSync(glue, name, args) {
  const advance = start(glue, name, args);
  for (let step = advance(); ; step = advance(step.ops.flatMap(answerSync))) {
    step.lateCloses.forEach(close);
    if (step.envelope) return parseEnvelope(step.envelope);
  }
}

/**
 * Gives the function that runs the call until it has its result, the envelope, or needs more file operations.
 * @param {Glue} glue
 * @param {string} name
 * @param {Argument[]} args
 */
function start(glue, name, args) {
  /** @type {InstanceType<Glue["Call"]> | undefined} */
  let call;
  return (/** @type {Argument[] | undefined} */ answers = undefined) => {
    try {
      call ??= new glue.Call(name, toValues(glue, args));
      const envelope = call.advance(answers && toValues(glue, answers));
      const { isBlocking } = call;
      if (envelope) call.free();
      return {
        envelope,
        isBlocking,
        ops: requested.ops.splice(0),
        lateCloses: requested.lateCloses.splice(0),
      };
    } catch (cause) {
      requested.ops.length = 0;
      if (name !== CLEAN_UP) quietly(() => runSync(glue, CLEAN_UP, []));
      throw panicked(name, cause);
    }
  };
}

/**
 * @param {Glue} glue
 * @param {Argument[]} list
 */
function toValues(glue, list) {
  const values = new glue.Values();
  for (const value of list) {
    if (value === null || value === undefined) values.pushNull();
    else if (typeof value === "number" || typeof value === "boolean") values.pushNumber(Number(value));
    else if (typeof value === "string" && value.length > HUGE_TEXT) values.pushText(value);
    else if (typeof value === "string") values.pushBytes(Buffer.from(value));
    else if (ArrayBuffer.isView(value)) values.pushBytes(value);
    // The glue would silently read any other object as zero bytes.
    else throw new TypeError(`a value of type ${typeof value} cannot be passed to Rust`);
  }
  return values;
}

/**
 * The main thread does not wait for the close. A worker thread gets a promise to await, because its exit would
 * cancel the close and leak the descriptor.
 * @param {number} descriptor
 */
function closeInBackground(descriptor) {
  const closed = new Promise((resolve) => fs.close(descriptor, resolve));
  return builtin("node:worker_threads").isMainThread ? undefined : closed;
}
