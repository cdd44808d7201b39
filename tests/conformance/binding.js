import wasm from "wasm:conformance";
import { loadWasm } from "../../js/internal/wasm/driver.js";

export const binding = loadWasm(wasm);
