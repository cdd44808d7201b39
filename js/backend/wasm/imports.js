// The functions that the WASM modules import. They are declared in `crates/wasm/src/host.rs`.

import { fs } from "../../support/builtins.js";
import { quietly } from "../../support/report.js";

export { monotonic } from "../../support/wait.js";

/**
 * What a call has asked for since it was last advanced. The driver empties both lists each time.
 * @type {{ ops: import("../../generated/calls.js").Op[], lateCloses: number[] }}
 */
export const requested = { ops: [], lateCloses: [] };

/** The descriptors whose closing will take long, because it frees a replaced file's blocks. */
const slowToClose = new Set();

/**
 * @param {string} json
 * @param {Uint8Array} [bytes] A view of the module's memory, which may move before an async write reads it.
 */
export function request(json, bytes) {
  requested.ops.push(Object.assign(JSON.parse(json), { bytes: bytes?.slice() }));
}

/** @param {number} descriptor */
export function close(descriptor) {
  if (slowToClose.delete(descriptor)) requested.lateCloses.push(descriptor);
  else quietly(() => fs.closeSync(descriptor));
}

/** @param {number} descriptor */
export const allowLateClose = (descriptor) => slowToClose.add(descriptor);
