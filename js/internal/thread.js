// What the bundles of one release share on one thread.

/**
 * @typedef {object} ThreadState
 * @property {Map<string, import("./envelope.js").Binding>} bindings
 * @property {Map<string, import("./turns.js").Queue>} queues
 */

/** @type {ThreadState | undefined} */
let state;

export function threadState() {
  if (state) return state;
  const key = Symbol.for(`codex-pair-state@${VERSION}`);
  if (!(key in globalThis)) {
    const value = { bindings: new Map(), queues: new Map() };
    Object.defineProperty(globalThis, key, { value });
  }
  state = /** @type {ThreadState} */ (Reflect.get(globalThis, key));
  return state;
}
