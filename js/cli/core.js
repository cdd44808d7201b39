// The command's way to the calls that only it makes.

import wasm from "wasm:cli";
import { cliCalls } from "../generated/calls.js";
import { connect } from "../internal/backend.js";

export const { calls } = connect(cliCalls, wasm);
