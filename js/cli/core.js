// The Rust calls that only the command makes.

import wasm from "wasm:cli";
import { connect } from "../backend/connect.js";
import { cliCalls } from "../generated/calls.js";

export const { calls } = connect(cliCalls, wasm);
