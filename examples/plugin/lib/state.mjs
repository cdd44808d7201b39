// The front of codex-pair-state. Generated: do not edit it. `codex-pair-state adopt` writes it anew.
const nodeModule = process.getBuiltinModule ? null : await import("node:module");
const SETTINGS = {
  self: "state.mjs",
  pluginRoot: "..",
  body: "../vendor/state.cjs",
  requireBody: () => require("../vendor/state.cjs"),
  nodeModule,
};
// End of the settings.


// virtual:node:module
var node_module_default = SETTINGS.nodeModule;

// js/support/builtins.js
var builtin = process.getBuiltinModule ?? node_module_default.createRequire(process.execPath);
var fs = /* @__PURE__ */ builtin("node:fs");
var nodePath = /* @__PURE__ */ builtin("node:path");
var folderOf = (file) => file ? nodePath.dirname(file) : "";
function bundleDir() {
  return import.meta.file ? folderOf(new Error().sourceURL) : import.meta.dirname ?? folderOf(import.meta.url && builtin("node:url").fileURLToPath(import.meta.url));
}
var isBundled = () => SETTINGS.self === null || !bundleDir() || !fs.existsSync(`${bundleDir()}/${SETTINGS.self}`);

// js/support/report.js
var printable = (text) => text.replace(
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this looks for
  /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`
);
var messageOf = (problem) => problem instanceof Error ? problem.message : String(problem);
function warn(problem) {
  try {
    fs.writeSync(2, `codex-pair-state: ${printable(messageOf(problem))}
`);
  } catch {
  }
}

// js/support/thread.js
var state;
function threadState() {
  if (state) return state;
  const key = /* @__PURE__ */ Symbol.for(`codex-pair-state@${"0.2.0"}`);
  if (!(key in globalThis)) {
    const value = { bindings: /* @__PURE__ */ new Map(), queues: /* @__PURE__ */ new Map(), pluginRoots: /* @__PURE__ */ new Map() };
    Object.defineProperty(globalThis, key, { value });
  }
  state = /** @type {ThreadState} */
  Reflect.get(globalThis, key);
  return state;
}

// js/support/wait.js
var MAX_TIMER_MS = 2 ** 31 - 1;
function sleep(ms, signal, event) {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.min(ms, MAX_TIMER_MS));
    signal?.addEventListener("abort", end);
    event?.then(end);
  });
}
function sleepSync(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

// js/backend/loading.js
var PREFIX = "codex-pair-state: ";
var RETRY_MS = [15, 30, 60];
function lazy(load) {
  let loaded;
  function attempt(failures) {
    try {
      requireNode20();
      loaded ??= load();
      return 0;
    } catch (error) {
      if (lacksDescriptors(error) && failures < RETRY_MS.length) return RETRY_MS[failures];
      warnOnce(error);
      throw error;
    }
  }
  return {
    get() {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) sleepSync(ms);
      }
      return loaded;
    },
    /**
     * Like `use(get())`, without blocking between tries. Unless a try fails, `use` runs before this returns.
     * @template R
     * @param {(loaded: T) => Promise<R>} use
     */
    async whenLoaded(use) {
      for (let failures = 0; !loaded; failures++) {
        const ms = attempt(failures);
        if (ms) await sleep(ms);
      }
      return use(loaded);
    }
  };
}
function requireNode20() {
  const { node } = process.versions;
  if (Number.parseInt(node, 10) < 20)
    throw unavailable(`it needs Node 20 or later, and this is Node ${node}`);
}
function unavailable(why, cause) {
  const message = `${PREFIX}${why}.${cause ? ` ${cureFor(cause)}` : ""}`;
  return Object.assign(new Error(message, cause ? { cause } : {}), { code: "ENOBACKEND" });
}
function warnOnce(error) {
  const thread = threadState();
  if (!thread.hasWarned && SETTINGS.self !== "cli.mjs") warn(messageOf(error).replace(PREFIX, ""));
  thread.hasWarned = true;
}
var rootOf = (error) => error?.cause ? rootOf(error.cause) : error;
var lacksDescriptors = (error) => ["EMFILE", "ENFILE"].includes(rootOf(error)?.code);
function cureFor(error) {
  const { code, message } = rootOf(error);
  if (lacksDescriptors(error)) return "Too many files are open: close some, or raise the limit (ulimit -n).";
  if (/out of memory|allocate/i.test(message))
    return "There is too little address space: raise the limit (ulimit -v), or give node --disable-wasm-trap-handler.";
  if (/WebAssembly is not defined/.test(message)) return "Run node without --jitless, which has no WASM.";
  if (["EACCES", "EPERM", "ERR_ACCESS_DENIED"].includes(code)) return "Let this process read that file.";
  if (code === "ENOADDON") return 'For the addon, mark "codex-pair-state" as external and install it.';
  if (isBundled())
    return 'Import "codex-pair-state/inline/state", "codex-pair-state/inline/fs" and so on instead.';
  return "Reinstall codex-pair-state, or write its vendored copy again. In a checkout, run npm run build.";
}

// js/support/evaluate.js
function evaluate(filename) {
  const module = { exports: {}, path: nodePath.dirname(filename) };
  const source = `${fs.readFileSync(filename, "utf8")}//# sourceURL=codex-pair-state`;
  let run;
  try {
    run = new Function("module", "require", source);
  } catch {
    run = builtin("node:vm").compileFunction(source, ["module", "require"]);
  }
  run(module, builtin);
  return module.exports;
}

// js/support/arguments.js
function wrongArgument(name, expected, actual) {
  const shown = builtin("node:util").inspect(actual, {
    depth: -1,
    maxStringLength: 40,
    breakLength: Infinity
  });
  const error = new TypeError(`${name} must be ${expected}, but is ${shown}`);
  return Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}
function checkString(name, value) {
  if (typeof value !== "string") throw wrongArgument(name, "a string", value);
  return value;
}

// js/support/variables.js
function readVariable(name) {
  try {
    return process.env[name];
  } catch {
    return void 0;
  }
}
function numberVariable(name, fallback) {
  const raw = readVariable(name);
  const typed = raw?.trim() ? Number(raw) : Number.NaN;
  const valid = typed >= 0;
  return { name, fallback, raw, valid, value: valid ? typed : fallback };
}
var maxLogBytes = numberVariable("CODEX_PAIR_MAX_LOG_BYTES", 2e6);
var quotaPauseTtl = numberVariable("CODEX_PAIR_QUOTA_PAUSE_TTL_MS", 216e5);
var failuresPauseTtl = numberVariable("CODEX_PAIR_FAILURES_PAUSE_TTL_MS", 864e5);

// js/generated/constants.js
var PAIR_ROOT_DIR = ".codex-pair";
var CONTEXT_FILENAME = "context.md";
var LOG_FILENAME = "log.jsonl";
var CACHE_DIR = "cache";
var STATE_DIR = "state";
var PAUSE_SENTINEL_FILE = "paused";
var FAILURES_FILENAME = "failures.json";
var ACKS_FILENAME = "acks.json";
var ACKS_DIR = "acks";
var INFLIGHT_DIR = "inflight";
var REPETITIONS_SHARDS_DIR = "repetitions";
var MAX_LOG_ENTRIES = 1e3;
var MAX_LOG_REASON_BYTES = 3500;
var CACHE_TTL_MS = 6e5;
var CACHE_MAX_ENTRIES = 50;
var AUTOPAUSE_FAILURE_THRESHOLD = 3;
var REPETITIONS_SHARD_SCHEMA_VERSION = 2;
var REPETITIONS_TTL_MS = 2592e6;
var REPETITION_BLOCKING_THRESHOLD = 3;

// js/state/constants.js
var IGNORE_FILENAME = "ignore";
var INCLUDE_FILENAME = "include";
var MAX_LOG_BYTES = maxLogBytes.value;
var QUOTA_PAUSE_TTL_MS = quotaPauseTtl.value;
var FAILURES_PAUSE_TTL_MS = failuresPauseTtl.value;
var INFLIGHT_TTL_MIN_MS = 6e5;
var REPETITIONS_FILENAME = "repetitions.json";

// js/state/places.js
var pathOf = (...place) => (markerDir) => nodePath.join(checkString("markerDir", markerDir), PAIR_ROOT_DIR, ...place);
var pairRoot = pathOf();
var contextPath = pathOf(CONTEXT_FILENAME);
var ignorePath = pathOf(IGNORE_FILENAME);
var includePath = pathOf(INCLUDE_FILENAME);
var logPath = pathOf(LOG_FILENAME);
var cacheRoot = pathOf(CACHE_DIR);
var stateRoot = pathOf(STATE_DIR);
var pausePath = pathOf(STATE_DIR, PAUSE_SENTINEL_FILE);
var failuresPath = pathOf(STATE_DIR, FAILURES_FILENAME);
var acksPath = pathOf(STATE_DIR, ACKS_FILENAME);
var acksRoot = pathOf(STATE_DIR, ACKS_DIR);
var inflightRoot = pathOf(STATE_DIR, INFLIGHT_DIR);
var repetitionsPath = pathOf(STATE_DIR, REPETITIONS_FILENAME);
var repetitionsShardsRoot = pathOf(STATE_DIR, REPETITIONS_SHARDS_DIR);

// js/state/front.js
var body = lazy(() => {
  try {
    return isBundled() ? SETTINGS.requireBody() : evaluateBody(bundleDir());
  } catch (cause) {
    throw unavailable(`its body cannot be loaded: ${messageOf(cause).split("\n")[0]}`, cause);
  }
});
function evaluateBody(here) {
  const exports = evaluate(fs.realpathSync.native(findBody(here)));
  if (SETTINGS.pluginRoot !== null) exports.setPluginRoot(nodePath.join(here, SETTINGS.pluginRoot));
  return exports;
}
function findBody(here) {
  if (SETTINGS.body.startsWith(".")) return nodePath.join(here, SETTINGS.body);
  for (let dir = here; dir !== nodePath.dirname(dir); dir = nodePath.dirname(dir)) {
    const path = `${dir}/node_modules/${SETTINGS.body}/dist/state.cjs`;
    if (fs.existsSync(path)) return path;
  }
  return builtin("node:module").createRequire(nodePath.join(here, "/")).resolve(SETTINGS.body);
}
var call = (name, args) => body.get()[name](...args);
var callAsync = (name, args) => body.whenLoaded((exports) => exports[name](...args));
function hasNoPauseFile(dir) {
  try {
    const look = () => !fs.statSync(pausePath(dir), { throwIfNoEntry: false });
    return look() && (process.platform !== "win32" || look());
  } catch {
    return false;
  }
}
var isPaused = (dir) => !hasNoPauseFile(dir) && call("isPaused", [dir]);
var readPauseInfo = (dir) => hasNoPauseFile(dir) ? null : call("readPauseInfo", [dir]);

// <stdin>
function ackShardPath(...args) {
  return call("ackShardPath", args);
}
function addAck(...args) {
  return call("addAck", args);
}
function appendLog(...args) {
  return callAsync("appendLog", args);
}
function backendInfo(...args) {
  return call("backendInfo", args);
}
function cachePathFor(...args) {
  return call("cachePathFor", args);
}
function clampReason(...args) {
  return call("clampReason", args);
}
function clearAutoPause(...args) {
  return call("clearAutoPause", args);
}
function clearReviewFailures(...args) {
  return call("clearReviewFailures", args);
}
function computeCacheKey(...args) {
  return call("computeCacheKey", args);
}
function evictCacheOldest(...args) {
  return callAsync("evictCacheOldest", args);
}
function findMarkerDir(...args) {
  return call("findMarkerDir", args);
}
function getBlockingFromShard(...args) {
  return call("getBlockingFromShard", args);
}
function getCachedConcerns(...args) {
  return callAsync("getCachedConcerns", args);
}
function hashConcernBody(...args) {
  return call("hashConcernBody", args);
}
function inflightLockPath(...args) {
  return call("inflightLockPath", args);
}
function listInflight(...args) {
  return call("listInflight", args);
}
function loadRepetitions(...args) {
  return call("loadRepetitions", args);
}
function loadRepetitionsForFile(...args) {
  return call("loadRepetitionsForFile", args);
}
function pauseManually(...args) {
  return call("pauseManually", args);
}
function readAcks(...args) {
  return call("readAcks", args);
}
function readFailureCount(...args) {
  return call("readFailureCount", args);
}
function readLog(...args) {
  return call("readLog", args);
}
function readPluginVersion(...args) {
  return call("readPluginVersion", args);
}
function readStatus(...args) {
  return call("readStatus", args);
}
function recordReviewFailure(...args) {
  return call("recordReviewFailure", args);
}
function releaseInflightLock(...args) {
  return call("releaseInflightLock", args);
}
function removeAck(...args) {
  return call("removeAck", args);
}
function repetitionsShardPath(...args) {
  return call("repetitionsShardPath", args);
}
function resolveAutoResume(...args) {
  return call("resolveAutoResume", args);
}
function resume(...args) {
  return call("resume", args);
}
function rotateLogIfNeeded(...args) {
  return callAsync("rotateLogIfNeeded", args);
}
function saveRepetitions(...args) {
  return callAsync("saveRepetitions", args);
}
function saveRepetitionsForFile(...args) {
  return callAsync("saveRepetitionsForFile", args);
}
function setCachedConcerns(...args) {
  return callAsync("setCachedConcerns", args);
}
function setPluginRoot(...args) {
  return call("setPluginRoot", args);
}
function sweepInflight(...args) {
  return call("sweepInflight", args);
}
function sweepStaleRepetitions(...args) {
  return callAsync("sweepStaleRepetitions", args);
}
function tryAcquireInflightLock(...args) {
  return call("tryAcquireInflightLock", args);
}
function updateRepetitions(...args) {
  return callAsync("updateRepetitions", args);
}
function writeAutoPause(...args) {
  return call("writeAutoPause", args);
}
export {
  ACKS_DIR,
  ACKS_FILENAME,
  AUTOPAUSE_FAILURE_THRESHOLD,
  CACHE_DIR,
  CACHE_MAX_ENTRIES,
  CACHE_TTL_MS,
  CONTEXT_FILENAME,
  FAILURES_FILENAME,
  FAILURES_PAUSE_TTL_MS,
  IGNORE_FILENAME,
  INCLUDE_FILENAME,
  INFLIGHT_DIR,
  INFLIGHT_TTL_MIN_MS,
  LOG_FILENAME,
  MAX_LOG_BYTES,
  MAX_LOG_ENTRIES,
  MAX_LOG_REASON_BYTES,
  PAIR_ROOT_DIR,
  PAUSE_SENTINEL_FILE,
  QUOTA_PAUSE_TTL_MS,
  REPETITIONS_FILENAME,
  REPETITIONS_SHARDS_DIR,
  REPETITIONS_SHARD_SCHEMA_VERSION,
  REPETITIONS_TTL_MS,
  REPETITION_BLOCKING_THRESHOLD,
  STATE_DIR,
  ackShardPath,
  acksPath,
  acksRoot,
  addAck,
  appendLog,
  backendInfo,
  cachePathFor,
  cacheRoot,
  clampReason,
  clearAutoPause,
  clearReviewFailures,
  computeCacheKey,
  contextPath,
  evictCacheOldest,
  failuresPath,
  findMarkerDir,
  getBlockingFromShard,
  getCachedConcerns,
  hashConcernBody,
  ignorePath,
  includePath,
  inflightLockPath,
  inflightRoot,
  isPaused,
  listInflight,
  loadRepetitions,
  loadRepetitionsForFile,
  logPath,
  pairRoot,
  pauseManually,
  pausePath,
  readAcks,
  readFailureCount,
  readLog,
  readPauseInfo,
  readPluginVersion,
  readStatus,
  recordReviewFailure,
  releaseInflightLock,
  removeAck,
  repetitionsPath,
  repetitionsShardPath,
  repetitionsShardsRoot,
  resolveAutoResume,
  resume,
  rotateLogIfNeeded,
  saveRepetitions,
  saveRepetitionsForFile,
  setCachedConcerns,
  setPluginRoot,
  stateRoot,
  sweepInflight,
  sweepStaleRepetitions,
  tryAcquireInflightLock,
  updateRepetitions,
  writeAutoPause
};
