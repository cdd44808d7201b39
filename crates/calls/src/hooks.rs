//! The calls behind `codex-pair-state/hooks`.

use codex_pair_core::format::{Json, JsonBuf};
use codex_pair_core::lock::Fence;
use codex_pair_core::sys::Io;
use codex_pair_hooks::autocompact::{self, Detection};
use codex_pair_hooks::build_phase::{self, BuildPhase};
use codex_pair_hooks::{files, guard, settings, stryker, telemetry, turn};

use crate::args::options;
use crate::table::calls;
use crate::thread::Thread;

options! {
    settings::Texts<'a> { existing, rendered, previous }
    guard::Place<'a> { file, temp, uid }
}

calls! {
    fn validate_autocompact_pct(raw: &str) -> Option<u32> { autocompact::percent(raw) }
    fn detect_autocompact(io: &Io, variable: Option<Json>, project: &str, user_settings: &str) -> Detection {
        autocompact::detect(io, variable, project, user_settings).await
    }

    fn is_stryker_invocation(command: &str) -> bool { stryker::is_invocation(command) }

    fn is_telemetry_enabled(io: &Io, home: &str) -> bool { telemetry::is_enabled(io, home).await }
    fn aggregate_telemetry(io: &Io, path: &str) -> telemetry::Summary { telemetry::aggregate(io, path).await? }

    fn is_test_file(io: &Io, path: &str, content: Option<&str>, location: Option<&str>) -> bool {
        files::is_test(io, path, content, location).await
    }
    fn is_claude_md_file(path: &str) -> bool { files::is_claude_md(path) }
    fn char_count(io: &Io, path: &str) -> usize { files::char_count(io, path).await? }

    fn build_phase_path(io: &Io, project: &str) -> String { build_phase::file_path(io, project).await }
    fn read_build_phase(io: &Io, path: &str, stale_before_ms: f64) -> BuildPhase {
        build_phase::read(io, path, stale_before_ms).await
    }

    fn transcript_id(path: &str) -> &str { files::stem(path) }
    fn count_user_lines(io: &Io, path: &str) -> usize {
        io.log_unless_absent(turn::count_user_lines(io, path).await).unwrap_or(0)
    }
    fn matches_current_turn(sentinel: Json, id: Json, counter: f64) -> bool { turn::matches(sentinel, id, counter) }

    fn cksum(text: &str) -> String { guard::cksum(text) }
    fn guard_state_dir(temp: &str) -> String { guard::folder(temp) }
    fn guard_state_file(temp: &str, key: &str) -> String { guard::file_path(temp, key) }
    fn read_guard_state(io: &Io, file: &str) -> JsonBuf { guard::read(io, file).await }
    fn prepare_guard_state(io: &Io, file: &str, uid: Option<u32>) -> bool {
        io.log_err(guard::prepare(io, file, uid).await).is_some()
    }
    fn write_guard_state(io: &Io, thread: &Thread, file: &str, state: &str, temp: &str, uid: Option<u32>) -> bool {
        io.log_err(guard::write(io, guard::Place { file, temp, uid }, state, &thread.cursors).await).is_some()
    }
    fn begin_guard_update(io: &Io, file: &str) -> JsonBuf { guard::read_settled(io, file).await }
    fn commit_guard_update(io: &Io, thread: &Thread, place: guard::Place, before: Json, after: &str, fence: Option<Fence>) -> Option<JsonBuf> {
        guard::commit(io, place, before, after, fence, &thread.cursors).await
    }
    fn purge_stale_guard_state(io: &Io, folder: &str) -> usize { io.log_err(guard::purge(io, folder).await).unwrap_or(0) }

    fn merge_settings_json(texts: settings::Texts, user_owned: Vec<String>) -> String { settings::merge(texts, &user_owned)? }
    fn settings_drifted(io: &Io, texts: settings::Texts, user_owned: Vec<String>, ignore_env: Vec<String>) -> bool {
        io.log_err(settings::drifted(texts, &user_owned, &ignore_env)).unwrap_or(true)
    }
}
