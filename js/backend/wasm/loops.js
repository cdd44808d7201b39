// Makes the `node:fs` calls that `ops.js` lists for an op: in one loop that blocks, and in one that does not.
// An answer is `[code]` for a failure, else `[null, ...values]`.

import { builtin, fs } from "../../support/builtins.js";
import { codeOf } from "../../support/errno.js";
import { sleep, sleepSync } from "../../support/wait.js";
import { stepsOf } from "./ops.js";

/** @import { Op } from "../../generated/calls.js" */
/** @import { Argument } from "../envelope.js" */

/** @typedef {(error: unknown, result?: unknown) => void} Callback */

const NO_THROW = { throwIfNoEntry: false };

/** @param {unknown} error */
function failed(error) {
  const code = codeOf(error);
  // Node itself refuses a path with a NUL, which no file can have, and what its permission model forbids.
  return [code === "ERR_INVALID_ARG_VALUE" ? "ENOENT" : code === "ERR_ACCESS_DENIED" ? "EACCES" : code];
}

/**
 * @param {string} name
 * @param {any[]} args
 */
function callSync(name, args) {
  switch (name) {
    case "stat":
      return fs.statSync(args[0], NO_THROW);
    case "lstat":
      return fs.lstatSync(args[0], NO_THROW);
    case "openToRead":
      // State files are usually absent, and Node takes longer to build that error than to make this `stat`.
      if (!fs.statSync(args[0], NO_THROW)) throw { code: "ENOENT" };
      return fs.openSync(args[0], args[1]);
    case "realpath":
      return fs.realpathSync.native(args[0], "buffer");
    case "probe":
      return process.kill(args[0], 0);
    case "spawn": {
      const child = builtin("node:child_process").spawnSync(args[0], args[1], args[2]);
      if (child.error) throw child.error;
      return child;
    }
    case "sleep":
      return sleepSync(args[0]);
    default:
      return Reflect.get(fs, `${name}Sync`)(...args);
  }
}

/**
 * @param {Op} op
 * @returns {Argument[]}
 */
export function answerSync(op) {
  const steps = stepsOf(op);
  try {
    let step = steps.next();
    while (!step.done) {
      let result;
      try {
        result = callSync(step.value[0], step.value.slice(1));
      } catch (error) {
        step = steps.throw(error);
        continue;
      }
      step = steps.next(result);
    }
    return [null, ...step.value];
  } catch (error) {
    return failed(error);
  }
}

/**
 * Runs a program to its end, like `spawnSync`.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 */
const spawn = (command, args, options) =>
  new Promise((resolve, reject) => {
    const child = builtin("node:child_process").spawn(command, args, options).on("error", reject);
    let stderr = "";
    child.stderr?.on("data", (chunk) => (stderr += chunk));
    child.on("close", (status) => resolve({ status, stderr }));
  });

/**
 * The callback API, not `fs.promises`: it works on plain descriptors, and costs less for each call.
 * @param {string} name
 * @param {any[]} args
 * @param {AbortSignal | undefined} signal
 * @param {Callback} done
 */
function callAsync(name, args, signal, done) {
  switch (name) {
    case "stat":
    case "lstat":
      return fs[name](args[0], (error, stats) => done(error?.code === "ENOENT" ? null : error, stats));
    case "openToRead":
      return fs.open(args[0], args[1], done);
    case "realpath":
      return fs.realpath.native(args[0], "buffer", done);
    // Neither waits for a disk: the kernel has an open file's inode in memory.
    case "fstat":
    case "probe":
      return done(null, callSync(name, args));
    case "spawn":
      return spawn(args[0], args[1], args[2]).then((child) => done(null, child), done);
    case "sleep":
      return sleep(args[0], signal).then(() => done(signal?.aborted && { code: "ABORT_ERR" }));
    default:
      return Reflect.get(fs, name)(...args, done);
  }
}

/**
 * @param {Op} op
 * @param {AbortSignal | undefined} signal
 * @param {(answer: Argument[]) => void} done
 */
export function answerAsync(op, signal, done) {
  const steps = stepsOf(op);
  /** @type {Callback} */
  const advance = (error, result) => {
    try {
      const step = error ? steps.throw(error) : steps.next(result);
      if (step.done) done([null, ...step.value]);
      else callAsync(step.value[0], step.value.slice(1), signal, advance);
    } catch (thrown) {
      done(failed(thrown));
    }
  };
  advance(null);
}
