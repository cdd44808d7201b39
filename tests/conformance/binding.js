import wasm from "wasm:conformance";

export const binding = wasm.load();
