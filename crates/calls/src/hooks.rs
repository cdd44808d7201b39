//! The calls behind `codex-pair-state/hooks`.

use codex_pair_core::Io;
use codex_pair_core::json::{Json, Object};
use codex_pair_hooks::settings::{self, KeyPath};
use codex_pair_hooks::{autocompact, build_phase, files, guard, stryker, telemetry, turn};

use crate::{Args, calls};

fn uid(args: &Args, at: usize) -> Option<u32> {
    args.maybe_number(at).map(|uid| uid as u32)
}

fn strings(list: Json<'_>) -> Vec<String> {
    list.items().into_iter().filter_map(Json::string).collect()
}

fn key_paths(dotted: &[String]) -> Vec<KeyPath<'_>> {
    dotted.iter().map(|path| path.split('.').collect()).collect()
}

calls! { |io, args|
    "validateAutocompactPct" => autocompact::percent(args.text(0)),
    "detectAutocompact" => autocompact::detect(io, args.maybe_json(0), args.text(1), args.text(2)).await,

    "isStrykerInvocation" => stryker::is_invocation(args.text(0)),

    "isTelemetryEnabled" => telemetry::is_enabled(io, args.text(0)).await,
    "aggregateTelemetry" => telemetry::aggregate(io, args.text(0)).await?,

    "isTestFile" => files::is_test(io, args.text(0), args.maybe_text(1), args.maybe_text(2)).await,
    "isClaudeMdFile" => files::is_claude_md(args.text(0)),
    "charCount" => files::char_count(io, args.text(0)).await?,

    "buildPhasePath" => build_phase::file_path(io, args.text(0), args.text(1)).await,
    "readBuildPhase" => {
        let outcome = build_phase::read(io, args.text(0), args.number(1)).await;
        Object::new().with("state", &outcome.as_ref().ok()).with("error", &outcome.as_ref().err())
    },

    "transcriptId" => files::stem(args.text(0)),
    "countUserLines" => io.hide_absent(turn::count_user_lines(io, args.text(0)).await).unwrap_or(0),
    "matchesCurrentTurn" => turn::matches(args.json(0), args.json(1), args.number(2)),

    "cksum" => guard::cksum(args.text(0)),
    "guardStateDir" => guard::folder(args.text(0)),
    "guardStateFile" => guard::file_path(args.text(0), args.text(1)),
    "readGuardState" => guard::read(io, args.text(0)).await,
    "prepareGuardState" => io.hide(guard::prepare(io, args.text(0), uid(args, 1)).await).is_some(),
    "writeGuardState" => io.hide(guard::write(io, args.text(0), args.text(1), uid(args, 2)).await).is_some(),
    "purgeStaleGuardState" => io.hide(guard::purge(io, args.text(0)).await).unwrap_or(0),

    "mergeSettingsJson" => settings::merge(args.bytes(0), args.bytes(1), &key_paths(&strings(args.json(2))))?,
    "settingsDrifted" => {
        let (user_owned, ignore_env) = (strings(args.json(2)), strings(args.json(3)));
        io.hide(settings::drifted(args.bytes(0), args.bytes(1), &key_paths(&user_owned), &ignore_env)).unwrap_or(true)
    },
}
