import { commonCalls } from "../generated/calls.js";
import { builtin } from "../support/builtins.js";
import { open } from "./envelope.js";

/**
 * Has a backend find out this thread's identity, which goes into the names of its locks and temporary files.
 * @param {import("./envelope.js").Binding} binding
 */
export function identify(binding) {
  const calls = commonCalls((name, args) => open(binding.call(name, args)));
  calls.identify(builtin("node:os").hostname(), process.platform);
}
