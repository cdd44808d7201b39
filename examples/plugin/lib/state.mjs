// The front of codex-pair-state. Generated: do not edit it. `codex-pair-state adopt` writes it anew.
//
// A hook's usual edit only joins paths and asks whether there is a pause file, so that is done here.
// Every other function loads the package's body at its first call.

/** This file's name, and as seen from it: the plugin's root, and the body. */
const SELF = "state.mjs";
const PLUGIN_ROOT = "..";
const BODY = "../vendor/state.cjs";

const builtin = process.getBuiltinModule ?? (await import("node:module")).createRequire(process.execPath);
const fs = builtin("node:fs");
const { dirname, join } = builtin("node:path");

/** The waits between tries while too many files are open. */
const RETRY_MS = [15, 30, 60];
let body;
let told = false;

// Node's resolver is slow, so it comes last.
function findBody(here) {
  if (BODY.startsWith(".")) return join(here, BODY);
  for (let dir = here; dir !== dirname(dir); dir = dirname(dir)) {
    const path = `${dir}/node_modules/${BODY}/dist/state.cjs`;
    if (fs.existsSync(path)) return path;
  }
  return builtin("node:module").createRequire(join(here, SELF)).resolve(BODY);
}

function evaluateBody(here) {
  const filename = fs.realpathSync.native(findBody(here));
  const exports = evaluate(filename, dirname(filename));
  if (PLUGIN_ROOT !== null) exports.setPluginRoot(join(here, PLUGIN_ROOT));
  return exports;
}

// Loads the body, or gives the time to wait before the next try, or throws.
function load(failures) {
  const here =
    import.meta.dirname ?? (import.meta.url && dirname(builtin("node:url").fileURLToPath(import.meta.url)));
  const isBundled = !here || !fs.existsSync(`${here}/${SELF}`);
  try {
    body = isBundled ? require("../vendor/state.cjs") : evaluateBody(here);
    return 0;
  } catch (cause) {
    let cure = "Reinstall codex-pair-state, or write its vendored copy again.";
    if (isBundled) cure = 'This code was bundled without it: import "codex-pair-state/inline/state" instead.';
    if (cause.code === "EMFILE" || cause.code === "ENFILE") {
      if (failures < RETRY_MS.length) return RETRY_MS[failures];
      cure = "Too many files are open: close some, or raise the limit (ulimit -n).";
    }
    const message = `codex-pair-state: its body cannot be loaded: ${cause.message.split("\n")[0]}. ${cure}`;
    // Hooks catch everything, so without this line reviews would just stop.
    if (!told) console.error(message);
    told = true;
    throw Object.assign(new Error(message, { cause }), { code: "ENOBACKEND" });
  }
}

function call(name, args) {
  for (let failures = 0; !body; failures++) {
    const ms = load(failures);
    if (ms) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  }
  return body[name](...args);
}

async function callAsync(name, args) {
  for (let failures = 0; !body; failures++) {
    const ms = load(failures);
    if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
  }
  return body[name](...args);
}

function variable(name, fallback) {
  const value = Number(process.env[name]?.trim() || Number.NaN);
  return value >= 0 ? value : fallback;
}

// The body words the error for a folder that is no string.
const below = (dir, place) => (typeof dir === "string" ? join(dir, place) : call("pairRoot", [dir]));

// Any answer but "there is no such file" is for the body to judge.
function hasNoPauseFile(dir) {
  try {
    return typeof dir === "string" && !fs.statSync(pausePath(dir), { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

export const isPaused = (dir) => !hasNoPauseFile(dir) && call("isPaused", [dir]);
export const readPauseInfo = (dir) => (hasNoPauseFile(dir) ? null : call("readPauseInfo", [dir]));

// Runs one of our own CommonJS files, a millisecond sooner than `require` and half a one sooner than `node:vm`.
function evaluate(filename, path) {
  const module = { exports: {}, path };
  const source = `${fs.readFileSync(filename, "utf8")}//# sourceURL=codex-pair-state`;
  let run;
  try {
    run = new Function("module", "require", source);
  } catch {
    // Node may run with --disallow-code-generation-from-strings.
    run = builtin("node:vm").compileFunction(source, ["module", "require"]);
  }
  run(module, builtin);
  return module.exports;
}

export const ACKS_DIR = "acks";
export const ACKS_FILENAME = "acks.json";
export const AUTOPAUSE_FAILURE_THRESHOLD = 3;
export const CACHE_DIR = "cache";
export const CACHE_MAX_ENTRIES = 50;
export const CACHE_TTL_MS = 600000;
export const CONTEXT_FILENAME = "context.md";
export const FAILURES_FILENAME = "failures.json";
export const FAILURES_PAUSE_TTL_MS = variable("CODEX_PAIR_FAILURES_PAUSE_TTL_MS", 86400000);
export const IGNORE_FILENAME = "ignore";
export const INCLUDE_FILENAME = "include";
export const INFLIGHT_DIR = "inflight";
export const INFLIGHT_TTL_MIN_MS = 600000;
export const LOG_FILENAME = "log.jsonl";
export const MAX_LOG_BYTES = variable("CODEX_PAIR_MAX_LOG_BYTES", 2000000);
export const MAX_LOG_ENTRIES = 1000;
export const MAX_LOG_REASON_BYTES = 3500;
export const PAIR_ROOT_DIR = ".codex-pair";
export const PAUSE_SENTINEL_FILE = "paused";
export const QUOTA_PAUSE_TTL_MS = variable("CODEX_PAIR_QUOTA_PAUSE_TTL_MS", 21600000);
export const REPETITIONS_FILENAME = "repetitions.json";
export const REPETITIONS_SHARDS_DIR = "repetitions";
export const REPETITIONS_SHARD_SCHEMA_VERSION = 2;
export const REPETITIONS_TTL_MS = 2592000000;
export const REPETITION_BLOCKING_THRESHOLD = 3;
export const STATE_DIR = "state";

export const acksPath = (dir) => below(dir, ".codex-pair/state/acks.json");
export const acksRoot = (dir) => below(dir, ".codex-pair/state/acks");
export const cacheRoot = (dir) => below(dir, ".codex-pair/cache");
export const contextPath = (dir) => below(dir, ".codex-pair/context.md");
export const failuresPath = (dir) => below(dir, ".codex-pair/state/failures.json");
export const ignorePath = (dir) => below(dir, ".codex-pair/ignore");
export const includePath = (dir) => below(dir, ".codex-pair/include");
export const inflightRoot = (dir) => below(dir, ".codex-pair/state/inflight");
export const logPath = (dir) => below(dir, ".codex-pair/log.jsonl");
export const pairRoot = (dir) => below(dir, ".codex-pair");
export const pausePath = (dir) => below(dir, ".codex-pair/state/paused");
export const repetitionsPath = (dir) => below(dir, ".codex-pair/state/repetitions.json");
export const repetitionsShardsRoot = (dir) => below(dir, ".codex-pair/state/repetitions");
export const stateRoot = (dir) => below(dir, ".codex-pair/state");

export function ackShardPath(...args) { return call("ackShardPath", args); }
export function addAck(...args) { return call("addAck", args); }
export function appendLog(...args) { return callAsync("appendLog", args); }
export function backendInfo(...args) { return call("backendInfo", args); }
export function cachePathFor(...args) { return call("cachePathFor", args); }
export function clampReason(...args) { return call("clampReason", args); }
export function clearAutoPause(...args) { return call("clearAutoPause", args); }
export function clearReviewFailures(...args) { return call("clearReviewFailures", args); }
export function computeCacheKey(...args) { return call("computeCacheKey", args); }
export function evictCacheOldest(...args) { return callAsync("evictCacheOldest", args); }
export function findMarkerDir(...args) { return call("findMarkerDir", args); }
export function getBlockingFromShard(...args) { return call("getBlockingFromShard", args); }
export function getCachedConcerns(...args) { return callAsync("getCachedConcerns", args); }
export function hashConcernBody(...args) { return call("hashConcernBody", args); }
export function inflightLockPath(...args) { return call("inflightLockPath", args); }
export function listInflight(...args) { return call("listInflight", args); }
export function loadRepetitions(...args) { return call("loadRepetitions", args); }
export function loadRepetitionsForFile(...args) { return call("loadRepetitionsForFile", args); }
export function pauseManually(...args) { return call("pauseManually", args); }
export function readAcks(...args) { return call("readAcks", args); }
export function readFailureCount(...args) { return call("readFailureCount", args); }
export function readLog(...args) { return call("readLog", args); }
export function readPluginVersion(...args) { return call("readPluginVersion", args); }
export function readStatus(...args) { return call("readStatus", args); }
export function recordReviewFailure(...args) { return call("recordReviewFailure", args); }
export function releaseInflightLock(...args) { return call("releaseInflightLock", args); }
export function removeAck(...args) { return call("removeAck", args); }
export function repetitionsShardPath(...args) { return call("repetitionsShardPath", args); }
export function resolveAutoResume(...args) { return call("resolveAutoResume", args); }
export function resume(...args) { return call("resume", args); }
export function rotateLogIfNeeded(...args) { return callAsync("rotateLogIfNeeded", args); }
export function saveRepetitions(...args) { return callAsync("saveRepetitions", args); }
export function saveRepetitionsForFile(...args) { return callAsync("saveRepetitionsForFile", args); }
export function setCachedConcerns(...args) { return callAsync("setCachedConcerns", args); }
export function setPluginRoot(...args) { return call("setPluginRoot", args); }
export function sweepInflight(...args) { return call("sweepInflight", args); }
export function sweepStaleRepetitions(...args) { return callAsync("sweepStaleRepetitions", args); }
export function tryAcquireInflightLock(...args) { return call("tryAcquireInflightLock", args); }
export function updateRepetitions(...args) { return callAsync("updateRepetitions", args); }
export function writeAutoPause(...args) { return call("writeAutoPause", args); }
