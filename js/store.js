// `codex-pair-state/store`: what a hook remembers between its runs.

import wasm from "wasm:primitives";
import { connect } from "./backend/connect.js";
import { toJson } from "./backend/envelope.js";
import { calls as lockCalls } from "./backend/primitives.js";
import { storeCalls } from "./generated/calls.js";
import { markLocksAtExit } from "./lock/exit.js";
import { isSurelyAbsent } from "./store/absent.js";
import {
  checkFunction,
  checkNumber,
  checkOptions,
  checkString,
  checkSyncResult,
} from "./support/arguments.js";
import { homeDir, nodePath } from "./support/builtins.js";
import { UpdateCall } from "./support/callback.js";
import { checkJson } from "./support/json.js";
import { checkPath } from "./support/paths.js";
import { quietly } from "./support/report.js";

const { calls } = connect(storeCalls, wasm);

/**
 * @typedef {object} StoreOptions
 * @property {string | undefined} [sessionId] Narrows the scope to one session.
 * @property {string | URL | undefined} [projectDir] Narrows the scope to one project, under any spelling of its path.
 * @property {string | URL | undefined} [dir] Where stores live. By default, the user's folder for state.
 * @property {number | undefined} [ttlMs] How long a key lasts after its last write: seven days in a session, else for ever.
 * @property {number | undefined} [timeoutMs] How long a write waits for another of the same key, 10,000 by default.
 */

/**
 * @template Queue
 * @typedef {unknown extends Queue ? unknown : Queue extends readonly (infer Item)[] ? Item : never} ItemOf
 */

/**
 * @template {object} [Values=Record<string, unknown>]
 * @typedef {object} Store
 * @property {<Key extends keyof Values & string>(key: Key) => Values[Key] | undefined} get
 *   The key's value. It takes no lock and creates nothing.
 * @property {<Key extends keyof Values & string>(key: Key, value: Values[Key]) => void} set
 * @property {{
 *   <Key extends keyof Values & string>(key: Key, update: (value: unknown extends Values[Key] ? any : Values[Key]) => Values[Key] | void, options: { initial: Values[Key] }): unknown extends Values[Key] ? any : Values[Key];
 *   <Key extends keyof Values & string>(key: Key, update: (value: Values[Key] | undefined) => Values[Key]): Values[Key];
 *   <Key extends keyof Values & string>(key: Key, update: (value: Values[Key] | undefined) => Values[Key] | void): Values[Key] | undefined;
 * }} update Stores and returns what `update` returns, or else its argument as mutated. No update is lost.
 *   For an absent key, `update` gets a copy of `initial`.
 * @property {(key: string, options?: { everyMs?: number | undefined }) => boolean} once
 *   `true` for exactly one caller, and with `everyMs` for one more each time that long has passed.
 * @property {<Key extends keyof Values & string>(key: Key, item: ItemOf<Values[Key]>) => void} push
 *   Adds an item to the end of the key's array.
 * @property {<Key extends keyof Values & string>(key: Key) => ItemOf<Values[Key]>[]} drain
 *   Removes the key's items and gives them in order. Each goes to exactly one caller.
 * @property {(key: string) => boolean} delete Removes the key, and tells whether it had a value.
 * @property {() => void} clear Removes every key of this scope.
 */

function defaultDir() {
  const [variable, ...usual] =
    process.platform === "win32"
      ? ["LOCALAPPDATA", "AppData", "Local"]
      : ["XDG_STATE_HOME", ".local", "state"];
  const chosen = process.env[variable];
  return chosen && nodePath.isAbsolute(chosen) ? chosen : nodePath.join(homeDir(), ...usual);
}

/** @param {unknown} key */
const checkKey = (key) => toJson(checkString("key", key));

/**
 * One scope of the store `name`: a session's, a project's, both together, or the user's. It touches no disk.
 * @template {object} [Values=Record<string, unknown>] The type of each key's value. A queue is an array.
 * @param {string} name
 * @param {StoreOptions} [options]
 * @returns {Store<Values>}
 */
export function openStore(name, options) {
  const { sessionId, projectDir, dir, ttlMs, timeoutMs } = checkOptions(
    options,
    "sessionId",
    "projectDir",
    "dir",
    "ttlMs",
    "timeoutMs",
  );
  const store = {
    dir: checkPath("dir", dir === undefined ? defaultDir() : dir),
    name: toJson(checkString("name", name)),
    sessionId: sessionId === undefined ? undefined : toJson(checkString("sessionId", sessionId)),
    projectDir: projectDir === undefined ? undefined : checkPath("projectDir", projectDir),
    ttlMs: checkNumber("ttlMs", ttlMs),
    timeoutMs: checkNumber("timeoutMs", timeoutMs),
    uid: process.geteuid?.(),
  };
  /** @param {string} key */
  const isAbsent = (key) => isSurelyAbsent({ ...store, name, sessionId }, checkString("key", key));

  return {
    get: (key) => (isAbsent(key) ? undefined : calls.storeGet(store, checkKey(key))?.value),
    set: (key, value) => void calls.storeSet(store, checkKey(key), checkJson("value", value)),
    update: (
      /** @type {string} */ key,
      /** @type {Function} */ change,
      /** @type {{ initial?: unknown }} */ options = {},
    ) => update(store, key, change, options),
    once(key, options) {
      const { everyMs } = checkOptions(options, "everyMs");
      return calls.storeOnce(store, checkKey(key), checkNumber("everyMs", everyMs));
    },
    push: (key, item) => void calls.storePush(store, checkKey(key), checkJson("item", item)),
    drain: (key) => (isAbsent(key) ? [] : (calls.storeDrain(store, checkKey(key)) ?? [])),
    delete: (key) => !isAbsent(key) && calls.storeDelete(store, checkKey(key)),
    clear: () => void calls.storeClear(store),
  };
}

/**
 * @param {Parameters<typeof calls.storeBegin>[0]} store
 * @param {string} key
 * @param {Function} change
 * @param {{ initial?: unknown }} options
 */
function update(store, key, change, options) {
  checkFunction("update", change);
  const { initial } = checkOptions(options, "initial");
  const initialJson = initial === undefined ? undefined : checkJson("initial", initial);
  const { id, stored } = calls.storeBegin(store, checkKey(key));
  markLocksAtExit();
  let outcome;
  try {
    const value = stored ? stored.value : initialJson && JSON.parse(initialJson);
    const call = new UpdateCall(change, value);
    outcome = call.finish(checkSyncResult("update", change(value)));
  } finally {
    if (outcome?.json === undefined) quietly(() => lockCalls.releaseLock(id));
  }
  if (outcome.json !== undefined) calls.storeCommit(store, checkKey(key), id, outcome.json);
  return outcome.result;
}
