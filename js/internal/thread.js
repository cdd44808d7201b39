// What the bundles of one release share on one thread.

/**
 * @typedef {object} ThreadState
 * @property {Map<string, import("./envelope.js").Binding>} bindings
 * @property {Map<string, import("./turns.js").Queue>} queues
 */

/** @returns {ThreadState} */
export function threadState() {
  const key = Symbol.for(`codex-pair-state@${VERSION}`);
  if (!(key in globalThis)) {
    Object.defineProperty(globalThis, key, { value: { bindings: new Map(), queues: new Map() } });
  }
  return Reflect.get(globalThis, key);
}
