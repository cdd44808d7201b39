// The command's way to the calls that only it makes.

import wasm from "wasm:cli";
import { connect } from "../internal/backend.js";

export const { call } = connect(wasm);
