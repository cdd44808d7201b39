// The way to the core for `/fs` and `/lock`.

import wasm from "wasm:primitives";
import { connect } from "./backend.js";

export const { call, callAsync } = connect(wasm);
