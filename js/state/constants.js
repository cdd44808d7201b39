// The names and limits of the on-disk format. They stand here as well as in the core, because an
// import must not load a backend.

import { failuresPauseTtl, maxLogBytes, quotaPauseTtl } from "../internal/variables.js";

export const PAIR_ROOT_DIR = ".codex-pair";
export const CONTEXT_FILENAME = "context.md";
export const IGNORE_FILENAME = "ignore";
export const INCLUDE_FILENAME = "include";
export const STATE_DIR = "state";

export const LOG_FILENAME = "log.jsonl";
/** Past this size the log is cut to its newest `MAX_LOG_ENTRIES` lines. */
export const MAX_LOG_BYTES = maxLogBytes.value;
export const MAX_LOG_ENTRIES = 1000;
export const MAX_LOG_REASON_BYTES = 3500;

export const CACHE_DIR = "cache";
export const CACHE_TTL_MS = 600_000;
export const CACHE_MAX_ENTRIES = 50;

export const PAUSE_SENTINEL_FILE = "paused";
export const QUOTA_PAUSE_TTL_MS = quotaPauseTtl.value;
export const FAILURES_PAUSE_TTL_MS = failuresPauseTtl.value;
export const FAILURES_FILENAME = "failures.json";
export const AUTOPAUSE_FAILURE_THRESHOLD = 3;

export const ACKS_DIR = "acks";
/** The legacy file, which is still read. */
export const ACKS_FILENAME = "acks.json";

export const INFLIGHT_DIR = "inflight";
export const INFLIGHT_TTL_MIN_MS = 600_000;

export const REPETITIONS_SHARDS_DIR = "repetitions";
/** The legacy file, which is neither read nor written. */
export const REPETITIONS_FILENAME = "repetitions.json";
export const REPETITIONS_SHARD_SCHEMA_VERSION = 2;
export const REPETITIONS_TTL_MS = 2_592_000_000;
export const REPETITION_BLOCKING_THRESHOLD = 3;
