export * from "../vendor/state.mjs";
