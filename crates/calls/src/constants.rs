//! What JavaScript has to know without loading a backend.

use codex_pair_core::format::JsonBuf;
use codex_pair_core::format::json::to_json;
use codex_pair_core::state::{cache, failures, layout, log, reason, repetitions};
use codex_pair_core::sys::retry;
use codex_pair_core::{lock, store};

macro_rules! constants {
    ($($name:ident = $value:expr;)*) => {
        /// Each constant's name in JavaScript, and its value.
        pub fn constants() -> Vec<(&'static str, JsonBuf)> {
            vec![$((stringify!($name), to_json(&$value))),*]
        }
    };
}

constants! {
    PAIR_ROOT_DIR = layout::ROOT;
    CONTEXT_FILENAME = layout::CONTEXT[0];
    LOG_FILENAME = layout::LOG[0];
    CACHE_DIR = layout::CACHE[0];
    STATE_DIR = layout::STATE[0];
    PAUSE_SENTINEL_FILE = layout::PAUSED[1];
    FAILURES_FILENAME = layout::FAILURES[1];
    ACKS_FILENAME = layout::LEGACY_ACKS[1];
    ACKS_DIR = layout::ACKS[1];
    INFLIGHT_DIR = layout::INFLIGHT[1];
    REPETITIONS_SHARDS_DIR = layout::REPETITIONS[1];
    MAX_LOG_ENTRIES = log::MAX_ENTRIES;
    MAX_LOG_REASON_BYTES = reason::MAX_REASON_BYTES;
    CACHE_TTL_MS = cache::TTL_MS;
    CACHE_MAX_ENTRIES = cache::MAX_ENTRIES;
    AUTOPAUSE_FAILURE_THRESHOLD = failures::THRESHOLD;
    REPETITIONS_SHARD_SCHEMA_VERSION = repetitions::SCHEMA_VERSION;
    REPETITIONS_TTL_MS = repetitions::TTL_MS;
    REPETITION_BLOCKING_THRESHOLD = repetitions::BLOCKING_THRESHOLD;
    LOCK_TIMEOUT_MS = lock::DEFAULT_TIMEOUT_MS;
    LEASE_TIMEOUT_MS = lock::LEASE_TIMEOUT_MS;
    LOCK_RENEW_MS = lock::RENEW_MS;
    STORE_FORMAT = store::FORMAT;
    TRANSIENT_CODES = retry::TRANSIENT;
    AUTOCOMPACT_KEY = codex_pair_hooks::autocompact::KEY;
    FAILED_VERDICTS = codex_pair_inspect::log::FAILED_VERDICTS;
}
