// The names and limits of the on-disk format. Those that Rust needs too are generated from it.

import { failuresPauseTtl, maxLogBytes, quotaPauseTtl } from "../support/variables.js";

export {
  ACKS_DIR,
  ACKS_FILENAME,
  AUTOPAUSE_FAILURE_THRESHOLD,
  CACHE_DIR,
  CACHE_MAX_ENTRIES,
  CACHE_TTL_MS,
  CONTEXT_FILENAME,
  FAILURES_FILENAME,
  INFLIGHT_DIR,
  LOG_FILENAME,
  MAX_LOG_ENTRIES,
  MAX_LOG_REASON_BYTES,
  PAIR_ROOT_DIR,
  PAUSE_SENTINEL_FILE,
  REPETITION_BLOCKING_THRESHOLD,
  REPETITIONS_SHARD_SCHEMA_VERSION,
  REPETITIONS_SHARDS_DIR,
  REPETITIONS_TTL_MS,
  STATE_DIR,
} from "../generated/constants.js";

export const IGNORE_FILENAME = "ignore";
export const INCLUDE_FILENAME = "include";
/** Past this size the log is cut to its newest `MAX_LOG_ENTRIES` lines. */
export const MAX_LOG_BYTES = maxLogBytes.value;
export const QUOTA_PAUSE_TTL_MS = quotaPauseTtl.value;
export const FAILURES_PAUSE_TTL_MS = failuresPauseTtl.value;
export const INFLIGHT_TTL_MIN_MS = 600_000;
/** The legacy file, which is neither read nor written. */
export const REPETITIONS_FILENAME = "repetitions.json";
