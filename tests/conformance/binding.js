import wasm from "wasm:conformance";
import { loadWasm } from "../../js/internal/wasm/load.js";

export const binding = loadWasm(wasm);
