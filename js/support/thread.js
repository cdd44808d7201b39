// What the entry points of one release share on one thread, whether imported, required or bundled.

/**
 * @typedef {object} ThreadState
 * @property {Map<string, any>} bindings The backends that have been loaded.
 * @property {Map<string, import("./queue.js").Queue>} queues
 * @property {Map<string, string>} pluginRoots By the folder of the package.
 * @property {boolean} [hasWarned] Whether a failure to load has been printed.
 */

/** @type {ThreadState | undefined} */
let state;

export function threadState() {
  if (state) return state;
  const key = Symbol.for(`codex-pair-state@${VERSION}`);
  if (!(key in globalThis)) {
    const value = { bindings: new Map(), queues: new Map(), pluginRoots: new Map() };
    Object.defineProperty(globalThis, key, { value });
  }
  state = /** @type {ThreadState} */ (Reflect.get(globalThis, key));
  return state;
}
