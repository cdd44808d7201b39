// The way to the core for `/fs` and `/lock`.

import wasm from "wasm:primitives";
import { primitivesCalls } from "../generated/calls.js";
import { connect } from "./backend.js";

export const { calls, asyncCalls, abortable } = connect(primitivesCalls, wasm);
