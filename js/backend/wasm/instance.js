// One WASM instance, and the way that values cross its memory. The other side is `crates/wasm`.

import { unpackOp } from "../../generated/calls.js";
import { monotonic } from "../../support/wait.js";
import { checkVersion, panicked } from "../envelope.js";

/** @import { Op } from "../../generated/calls.js" */
/** @import { Argument } from "../envelope.js" */

/** @typedef {(id: number, now: number, monotonic: number, random: number) => number} Entrance */

/**
 * @typedef {object} Exports
 * @property {{ buffer: ArrayBuffer }} memory
 * @property {(pid: number, windows: number) => number} attach
 * @property {() => void} push_null
 * @property {(number: number) => void} push_number
 * @property {(length: number) => number} push_bytes
 * @property {() => void} recover
 * @property {Entrance} start
 * @property {Entrance} resume
 */

/**
 * What a call wants next. It has ended if there is an envelope.
 * @typedef {{ envelope: string, closes: { file: number, late: boolean }[], ops: Op[] }} Report
 */

/** @param {Uint8Array} binary */
export function instantiate(binary) {
  const wasm = /** @type {Exports} */ (new WebAssembly.Instance(new WebAssembly.Module(binary)).exports);
  let bytes = Buffer.from(wasm.memory.buffer);
  let numbers = new Float64Array(bytes.buffer);
  let next = 0;

  /** Growing the memory empties every view of it. */
  function renewViews() {
    bytes = Buffer.from(wasm.memory.buffer);
    numbers = new Float64Array(bytes.buffer);
  }

  const reader = {
    number: () => numbers[next++],
    flag: () => numbers[next++] === 1,
    text() {
      const start = numbers[next++];
      return bytes.toString("utf8", start, start + numbers[next++]);
    },
    // A copy, since the memory may grow while an async op waits.
    bytes: () => new Uint8Array(bytes.buffer, numbers[next++], numbers[next++]).slice(),
  };

  /** @param {number} address */
  function readReport(address) {
    if (bytes.length === 0) renewViews();
    next = (address >>> 0) / 8;
    /** @type {Report} */
    const report = { envelope: reader.text(), closes: [], ops: [] };
    for (let left = reader.number(); left > 0; left--)
      report.closes.push({ file: reader.number(), late: reader.flag() });
    for (let left = reader.number(); left > 0; left--) report.ops.push(unpackOp(reader));
    return report;
  }

  /** @param {Argument} value */
  function push(value) {
    if (value === null || value === undefined) return wasm.push_null();
    if (typeof value !== "string" && typeof value !== "object") return wasm.push_number(Number(value));
    const length = typeof value === "string" ? Buffer.byteLength(value) : value.length;
    const address = wasm.push_bytes(length) >>> 0;
    if (bytes.length === 0) renewViews();
    if (typeof value === "string") bytes.write(value, address, length);
    else bytes.set(value, address);
  }

  checkVersion(readReport(wasm.attach(process.pid, Number(process.platform === "win32"))).envelope);

  /**
   * Runs call `id` until it ends or asks for more.
   * @param {"start" | "resume"} how
   * @param {number} id
   * @param {string} name
   * @param {Argument[][]} lists Its arguments, or the answers to its ops.
   */
  return function enter(how, id, name, lists) {
    try {
      if (how === "start") push(name);
      for (const values of lists) values.forEach(push);
      return readReport(wasm[how](id, Date.now(), monotonic(), Math.random()));
    } catch (cause) {
      wasm.recover();
      throw panicked(name, cause);
    }
  };
}
