// The calls that `/fs` and `/lock` make. They share one WASM module, because a write may need a lock.

import wasm from "wasm:primitives";
import { documentCalls, fsCalls, lockCalls, releaseCalls } from "../generated/calls.js";
import { connect } from "./connect.js";

/** @param {Parameters<typeof lockCalls>[0]} call */
const primitivesCalls = (call) => ({
  ...lockCalls(call),
  ...releaseCalls(call),
  ...fsCalls(call),
  ...documentCalls(call),
});

export const { calls, asyncCalls, abortable } = connect(primitivesCalls, wasm);
