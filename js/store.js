// `codex-pair-state/store`: what a hook remembers between its runs.

import wasm from "wasm:store";
import { connect } from "./backend/connect.js";
import { toJson } from "./backend/envelope.js";
import { releaseCalls, storeCalls } from "./generated/calls.js";
import { markLocksAtExit } from "./lock/exit.js";
import { isSurelyAbsent } from "./store/absent.js";
import { attempts } from "./store/failure.js";
import { checkScope, locate } from "./store/options.js";
import {
  checkExactOptions,
  checkFlag,
  checkFunction,
  checkNumber,
  checkString,
  checkSyncResult,
  wrongArgument,
} from "./support/arguments.js";
import { UpdateCall } from "./support/callback.js";
import { checkJson } from "./support/json.js";
import { quietly } from "./support/report.js";

/** @import { JsonText } from "./generated/calls.js" */
/** @import { Run, Scope } from "./store/failure.js" */

const { calls } = connect(
  (/** @type {Parameters<typeof storeCalls>[0]} */ call) => ({ ...storeCalls(call), ...releaseCalls(call) }),
  wasm,
);

/**
 * @typedef {object} StoreOptions
 * @property {string} [sessionId] Narrows the scope to one session. It must not be empty or `undefined`.
 * @property {string | URL} [projectDir] Narrows the scope to one project, under any spelling of its path. It must not be empty or `undefined`.
 * @property {string | URL | undefined} [dir] Where stores live. By default, the user's folder for state.
 * @property {number | undefined} [ttlMs] How long a key lasts after its last write: seven days in a session, else for ever.
 * @property {number | undefined} [timeoutMs] How long a write waits for another of the same key, 10,000 by default.
 * @property {boolean | undefined} [failOpen] Where the disk or the lock refuses, act as an empty store that forgets, and say so once on stderr.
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
 * @property {<Key extends keyof Values & string>(key: Key, ...items: ItemOf<Values[Key]>[]) => void} push
 *   Adds items to the end of the key's array.
 * @property {<Key extends keyof Values & string>(key: Key) => ItemOf<Values[Key]>[]} drain
 *   Removes the key's items and gives them in order. Each goes to exactly one caller.
 * @property {(key: string) => boolean} delete Removes the key. `true` if it had a value.
 * @property {() => (keyof Values & string)[]} keys The keys that have a value in this scope, sorted.
 * @property {() => void} clear Removes every key of this scope.
 */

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
  const given = checkExactOptions(
    options,
    "sessionId",
    "projectDir",
    "dir",
    "ttlMs",
    "timeoutMs",
    "failOpen",
  );
  const failOpen = checkFlag("failOpen", given.failOpen);
  const settings = {
    ...checkScope(name, given),
    ttlMs: checkNumber("ttlMs", given.ttlMs),
    timeoutMs: checkNumber("timeoutMs", given.timeoutMs),
  };
  const attempt = attempts(name, given);
  const place = attempt(() => locate(given.dir, failOpen));
  const scope = place && { ...settings, ...place };
  const { sessionId } = given;

  /** @type {Run} */
  const run = (step) => scope && attempt(() => step(scope));
  /**
   * Runs a step that does nothing for an absent key.
   * @type {<T>(key: string, step: (scope: Scope, key: JsonText) => T) => T | undefined}
   */
  const ifPresent = (key, step) => {
    const json = checkKey(key);
    return run((scope) =>
      isSurelyAbsent({ ...scope, name, sessionId }, key) ? undefined : step(scope, json),
    );
  };

  return {
    get: (key) => ifPresent(key, calls.storeGet)?.value,
    set(key, value, /** @type {unknown} */ options = undefined) {
      if (options !== undefined) throw wrongArgument("options", "given to openStore, not to set", options);
      const args = /** @type {const} */ ([checkKey(key), checkJson("value", value)]);
      run((scope) => calls.storeSet(scope, ...args));
    },
    update: (
      /** @type {string} */ key,
      /** @type {Function} */ change,
      /** @type {{ initial?: unknown }} */ options = {},
    ) => update(run, checkKey(key), change, options),
    once(key, options) {
      const { everyMs } = checkExactOptions(options, "everyMs");
      const args = /** @type {const} */ ([checkKey(key), checkNumber("everyMs", everyMs)]);
      return run((scope) => calls.storeOnce(scope, ...args)) ?? true;
    },
    push(key, ...items) {
      const [json, list] = [checkKey(key), items.map((item) => checkJson("item", item))];
      if (list.length > 0) run((scope) => calls.storePush(scope, json, `[${list}]`));
    },
    drain: (key) => ifPresent(key, calls.storeDrain) ?? [],
    delete: (key) => ifPresent(key, calls.storeDelete) ?? false,
    keys: () => run(calls.storeKeys)?.sort() ?? [],
    clear(/** @type {unknown} */ key = undefined) {
      if (typeof key === "string")
        throw new TypeError("clear takes no key, and removes them all. To remove one, use delete.");
      run(calls.storeClear);
    },
  };
}

/**
 * The ids of the sessions that have a live key in the store `name`, sorted. They are those that were opened
 * with `projectDir`, or without it those that were opened with none.
 * @param {string} name
 * @param {Pick<StoreOptions, "dir" | "projectDir">} [options]
 * @returns {string[]}
 */
export function listSessions(name, options) {
  const given = checkExactOptions(options, "dir", "projectDir");
  // A key then lasts as long as its writer asked.
  const scope = { ...checkScope(name, given), ...locate(given.dir), ttlMs: Infinity, timeoutMs: undefined };
  return attempts(name, given)(() => calls.storeSessions(scope))?.sort() ?? [];
}

/**
 * @param {Run} run
 * @param {JsonText} key
 * @param {Function} change
 * @param {{ initial?: unknown }} options
 */
function update(run, key, change, options) {
  checkFunction("update", change);
  const { initial } = checkExactOptions(options, "initial");
  const initialJson = initial === undefined ? undefined : checkJson("initial", initial);
  const begun = run((scope) => calls.storeBegin(scope, key));
  if (begun) markLocksAtExit(calls);
  let outcome;
  try {
    const value = begun?.stored ? begun.stored.value : initialJson && JSON.parse(initialJson);
    const call = new UpdateCall(change, value);
    outcome = call.finish(checkSyncResult("update", change(value)));
  } finally {
    if (begun && outcome?.json === undefined) quietly(() => calls.releaseLock(begun.id));
  }
  const { result, json } = outcome;
  if (begun && json !== undefined) run((scope) => calls.storeCommit(scope, key, begun.id, json));
  return result;
}
