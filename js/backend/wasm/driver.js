// Drives a WASM module's calls: it answers the ops that they ask for until they end.

import { builtin, fs } from "../../support/builtins.js";
import { quietly } from "../../support/report.js";
import { Gate } from "./gate.js";
import { instantiate } from "./instance.js";
import { answerAsync, answerSync } from "./loops.js";

/** @import { Op } from "../../generated/calls.js" */
/** @import { Argument, Binding } from "../envelope.js" */

/**
 * @param {Uint8Array} binary
 * @param {string} path
 * @returns {Binding}
 */
export function bind(binary, path) {
  const enter = instantiate(binary);
  const gate = new Gate();
  /** @type {number[]} */
  const freeIds = [];
  let nextId = 0;

  return {
    backend: "wasm",
    path,

    call(name, args) {
      const id = freeIds.pop() ?? nextId++;
      let report = enter("start", id, name, [args]);
      for (;;) {
        for (const { file } of report.closes) close(file);
        if (report.envelope) break;
        report = enter("resume", id, name, report.ops.map(answerSync));
      }
      freeIds.push(id);
      return JSON.parse(report.envelope);
    },

    async callAsync(name, args, signal) {
      const admitted = gate.enter(name);
      if (admitted) await admitted;
      try {
        const id = freeIds.pop() ?? nextId++;
        let report = enter("start", id, name, [args]);
        for (;;) {
          for (const { file, late } of report.closes) {
            if (late) await closeInBackground(file);
            else close(file);
          }
          if (report.envelope) break;
          // A waiter must not keep the holder's calls out.
          const sleeps = report.ops[0].op === "sleep";
          if (sleeps) gate.leave();
          const answers = await answerAll(report.ops, signal);
          if (sleeps) await gate.enter();
          report = enter("resume", id, name, answers);
        }
        freeIds.push(id);
        return JSON.parse(report.envelope);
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
 * @param {Op[]} ops
 * @param {AbortSignal} [signal]
 * @returns {Promise<Argument[][]>}
 */
function answerAll(ops, signal) {
  return new Promise((resolve) => {
    const answers = new Array(ops.length);
    let pending = ops.length;
    ops.forEach((op, index) => {
      answerAsync(op, signal, (answer) => {
        answers[index] = answer;
        if (--pending === 0) resolve(answers);
      });
    });
  });
}
