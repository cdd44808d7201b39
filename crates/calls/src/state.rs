//! The calls behind `codex-pair-state`.

use codex_pair_core::format::{Json, JsonBuf, Map, hash};
use codex_pair_core::state::inflight::{Attempt, Lock};
use codex_pair_core::state::log::{Excerpt, Query};
use codex_pair_core::state::pause::{Cause, Expiry, Pause, WhyResume};
use codex_pair_core::state::repetitions::{Repetition, Subject};
use codex_pair_core::state::{
    Project, acks, cache, failures, inflight, layout, log, pause, plugin, reason, repetitions, status,
};
use codex_pair_core::sys::Io;
use codex_pair_pure::review::Review;

use crate::args::options;
use crate::table::calls;
use crate::thread::Thread;

options! {
    Cause<'a> { kind, reason, reset_hint, plugin_version }
    Expiry<'a> { kind, plugin_version, current_version, at, now, quota_ttl, failures_ttl }
    Query<'a> { since, file }
    Subject<'a> { key, file }
}

calls! {
    fn hash_concern_body(body: &[u8]) -> String { hash::short_hex(body) }
    fn compute_cache_key(
        io: &Io, model: &[u8], reasoning_effort: Option<&[u8]>, prompt: &[u8], file_content: &[u8],
        surface_threshold: &[u8], others: Vec<String>
    ) -> String {
        let review = Review { model, reasoning_effort, prompt, file_content, surface_threshold, others };
        hash::hex_of_long(io, &review.key_input()).await
    }
    fn clamp_reason(reason: &str) -> Option<String> { reason::clamp(reason) }
    fn why_resume(expiry: Expiry) -> Option<&str> { expiry.why_resume().map(WhyResume::as_str) }

    fn ack_name(hash: &str) -> String { layout::ack_name(hash) }
    fn inflight_name(file: &[u8]) -> String { layout::inflight_name(file) }
    fn repetitions_name(file: &str) -> String { layout::repetitions_name(file) }
    fn cache_names(key: &str) -> [String; 2] { layout::cache_names(key) }
    fn find_marker_dir(io: &Io, start: &str, home: &str) -> Option<&str> {
        plugin::find_marker_dir(io, start, home).await
    }
    fn read_plugin_version(io: &Io, root: &str) -> Option<JsonBuf> { plugin::read_version(io, root).await }

    fn is_paused(project: Project) -> bool { pause::is_paused(&project).await }
    fn read_pause_info(project: Project) -> Option<Pause> { pause::read(&project).await }
    fn write_auto_pause(project: Project, cause: Cause) -> bool { pause::write_automatic(&project, cause).await }
    fn clear_auto_pause(project: Project, expected: Option<Json>) -> bool {
        pause::clear_automatic(&project, expected).await
    }
    fn pause_manually(project: Project) -> bool { pause::pause_manually(&project).await? }
    fn resume(project: Project) -> bool { pause::resume(&project).await? }

    fn read_failure_count(project: Project) -> u64 { failures::count(&project).await }
    fn record_review_failure(project: Project, reason: Json) -> u64 { failures::record(&project, reason).await }
    fn clear_review_failures(project: Project) -> () { failures::clear(&project).await }

    fn read_acks(project: Project) -> Map<JsonBuf> { acks::read(&project).await }
    fn add_ack(project: Project, key: &str, hash: Option<Json>, reason: Option<Json>) -> () {
        acks::add(&project, key, hash, reason).await?
    }
    fn remove_ack(project: Project, key: &str, hash: Json) -> bool { acks::remove(&project, key, hash).await? }

    fn try_acquire_inflight_lock(thread: &Thread, project: Project, file: &[u8], shown: Json, ttl_ms: f64) -> Attempt {
        inflight::try_acquire(&project, &thread.inflight, file, shown, ttl_ms).await
    }
    fn release_inflight_lock(io: &Io, thread: &Thread, lock_path: &str) -> () {
        inflight::release(io, &thread.inflight, lock_path).await
    }
    fn hand_on_inflight_locks(io: &Io, thread: &Thread) -> () { inflight::hand_on(io, &thread.inflight).await }
    fn list_inflight(project: Project) -> Vec<Lock> { inflight::list(&project).await }
    fn sweep_inflight(project: Project) -> u32 { inflight::sweep(&project).await }

    fn get_cached_concerns(project: Project, key: &str) -> Option<JsonBuf> { cache::get(&project, key).await }
    fn set_cached_concerns(project: Project, key: &str, value: Json) -> () { cache::set(&project, key, value).await }
    fn evict_cache_oldest(project: Project) -> () { cache::evict(&project).await }

    fn append_log(project: Project, line: &str, max_bytes: u64) -> () { log::append(&project, line, max_bytes).await }
    fn rotate_log_if_needed(io: &Io, path: &str, max_bytes: u64) -> () { log::rotate(io, path, max_bytes).await }
    fn read_log(project: Project, limit: usize, query: Query) -> Excerpt { log::read(&project, limit, &query).await? }

    fn load_repetitions(project: Project, key: &str) -> Vec<Repetition> { repetitions::load(&project, key).await }
    fn blocking_repetitions(project: Project, key: &str, hashes: Json) -> Vec<Repetition> {
        repetitions::blocking(&project, key, hashes).await
    }
    fn save_repetitions(project: Project, subject: Subject, entries: Json) -> () {
        repetitions::save(&project, subject, entries).await
    }
    fn update_repetitions(project: Project, subject: Subject, hashes: Json) -> Vec<Repetition> {
        repetitions::update(&project, subject, hashes).await
    }
    fn sweep_repetitions(project: Project) -> () { repetitions::sweep(&project).await }

    fn read_status(project: Project) -> status::Status { status::read(&project).await }
}
