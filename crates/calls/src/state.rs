//! The calls behind `codex-pair-state` and `codex-pair-state/pure`.

use codex_pair_core::state::repetitions::Subject;
use codex_pair_core::state::{
    Project, acks, cache, failures, inflight, layout, log, log_reader, pause, plugin, reason, repetitions,
    status,
};
use codex_pair_core::{Io, hash};

use crate::{Args, calls};

/// A call on a project takes its folder first.
fn project<'a>(io: &'a Io, args: &Args) -> Project<'a> {
    Project::new(io, args.text(0))
}

fn subject(args: &Args) -> Subject<'_> {
    Subject { key: args.text(1), file: args.maybe_json(2) }
}

calls! { |io, args|
    "hashConcernBody" => hash::short_hex(args.bytes(0)),
    "computeCacheKey" => hash::hex_of_parts(&[0, 1, 2, 3].map(|at| args.bytes(at))),
    "clampReason" => reason::clamp(args.text(0)),
    "whyResume" => pause::Expiry {
        kind: args.text(0),
        plugin_version: args.maybe_text(1),
        current_version: args.maybe_text(2),
        at: args.number(3),
        now: args.number(4),
        quota_ttl: args.number(5),
        failures_ttl: args.number(6),
    }.why_resume(),

    "ackName" => layout::ack_name(args.text(0)),
    "inflightName" => layout::inflight_name(args.bytes(0)),
    "repetitionsName" => layout::repetitions_name(args.text(0)),
    "cacheNames" => Vec::from(layout::cache_names(args.text(0))),
    "findMarkerDir" => plugin::find_marker_dir(io, args.text(0), args.text(1)).await,
    "readPluginVersion" => plugin::read_version(io, args.text(0)).await,

    "isPaused" => pause::is_paused(&project(io, args)).await,
    "readPauseInfo" => pause::read(&project(io, args)).await,
    "writeAutoPause" => {
        let (kind, reason) = (args.maybe_json(1), args.json(2));
        let cause = pause::Cause { kind, reason, reset_hint: args.maybe_json(3), plugin_version: args.maybe_json(4) };
        pause::write_automatic(&project(io, args), cause).await
    },
    "clearAutoPause" => pause::clear_automatic(&project(io, args), args.maybe_json(1)).await,
    "pauseManually" => pause::pause_manually(&project(io, args)).await?,
    "resume" => pause::resume(&project(io, args)).await?,

    "readFailureCount" => failures::count(&project(io, args)).await,
    "recordReviewFailure" => failures::record(&project(io, args), args.json(1)).await,
    "clearReviewFailures" => failures::clear(&project(io, args)).await,

    "readAcks" => acks::read_object(&project(io, args)).await,
    "addAck" => acks::add(&project(io, args), args.text(1), args.maybe_json(2), args.maybe_json(3)).await?,
    "removeAck" => acks::remove(&project(io, args), args.text(1), args.json(2)).await?,

    "tryAcquireInflightLock" => {
        inflight::try_acquire(&project(io, args), args.bytes(1), args.json(2), args.number(3)).await
    },
    "releaseInflightLock" => inflight::release(io, args.text(0)).await,
    "listInflight" => inflight::list(&project(io, args)).await,
    "sweepInflight" => inflight::sweep(&project(io, args)).await,

    "getCachedConcerns" => cache::get(&project(io, args), args.text(1)).await,
    "setCachedConcerns" => cache::set(&project(io, args), args.text(1), args.json(2)).await,
    "evictCacheOldest" => cache::evict(&project(io, args)).await,

    "appendLog" => log::append(&project(io, args), args.text(1), args.number(2) as u64).await,
    "rotateLogIfNeeded" => log::rotate(io, args.text(0), args.number(1) as u64).await,
    "readLog" => {
        let (limit, since) = (args.number(1) as u64, args.maybe_number(2).map(|ms| ms as u64));
        log_reader::read(&project(io, args), log_reader::Query { limit, since, file: args.maybe_json(3) }).await?
    },

    "loadRepetitions" => repetitions::load(&project(io, args), args.text(1)).await,
    "blockingRepetitions" => repetitions::blocking(&project(io, args), args.text(1), args.json(2)).await,
    "saveRepetitions" => repetitions::save(&project(io, args), subject(args), args.json(3)).await,
    "updateRepetitions" => repetitions::update(&project(io, args), subject(args), args.json(3)).await,
    "sweepRepetitions" => repetitions::sweep(&project(io, args)).await,

    "readStatus" => status::read(&project(io, args)).await,
}
