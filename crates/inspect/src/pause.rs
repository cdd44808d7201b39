//! When a pause began, and when it ends.

use codex_pair_core::format::{Json, time};
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::PAUSED;
use codex_pair_core::state::pause::{Expiry, Pause, WhyResume};
use serde::Serialize;
use ts_rs::TS;

/// What ends an automatic pause.
#[derive(Clone, Copy, Debug)]
pub struct PauseLimits<'a> {
    /// How long a pause for quota lasts, in milliseconds.
    pub quota_ttl: f64,
    /// How long a pause for failures lasts, in milliseconds.
    pub failures_ttl: f64,
    /// The version of the installed plugin, if it is known.
    pub plugin_version: Option<&'a str>,
}

/// A pause's times, in epoch milliseconds.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PauseTimes {
    since: Option<f64>,
    /// `None` if only a person ends it.
    ends: Option<f64>,
    /// Whether an update of the plugin ends it sooner.
    ends_with_update: bool,
    /// Whether the next hook will end it.
    pub(crate) is_over: bool,
    /// Whether that is because the plugin was updated.
    #[serde(skip)]
    pub(crate) was_updated: bool,
}

/// The sentinel of an automatic pause, unless someone has edited it into a manual one.
fn automatic(pause: &Pause) -> Option<Json<'_>> {
    let Pause::Automatic(sentinel) = pause else { return None };
    (!pause.is_by_hand()).then(|| sentinel.as_json())
}

pub(crate) fn is_for_quota(sentinel: Json<'_>) -> bool {
    sentinel.get("kind").is_some_and(|kind| kind.is("quota"))
}

/// Why reviews are paused, and the subcommand to run about it.
pub(crate) fn cause_and_cure(pause: &Pause) -> (String, &'static str) {
    match (pause, automatic(pause)) {
        (Pause::Manual { unreadable: Some(code), .. }, _) => {
            (format!("the pause file cannot be read ({})", code.name()), "doctor")
        }
        (_, None) => ("someone paused them by hand".into(), "resume"),
        (_, Some(sentinel)) if is_for_quota(sentinel) => ("the provider's quota ran out".into(), "resume"),
        (_, Some(_)) => ("too many failures in a row".into(), "resume"),
    }
}

pub(crate) async fn times(project: &Project<'_>, pause: &Pause, limits: PauseLimits<'_>) -> PauseTimes {
    let io = project.io;
    let Some(sentinel) = automatic(pause) else {
        let since = io.log_err(io.lstat(&project.path(PAUSED)).await).flatten().map(|stat| stat.modified_ms);
        return PauseTimes { since, ends: None, ends_with_update: false, is_over: false, was_updated: false };
    };
    let since = time::parse(io, sentinel.get("at")).await;
    let PauseLimits { quota_ttl, failures_ttl, plugin_version: current_version } = limits;
    let (kind, ttl) = if is_for_quota(sentinel) { ("quota", quota_ttl) } else { ("failures", failures_ttl) };
    let (at, now) = (since.unwrap_or(f64::NAN), io.now() as f64);
    let paused_by = sentinel.get("pluginVersion").and_then(Json::string);
    let plugin_version = paused_by.as_deref();
    let why = Expiry { kind, plugin_version, current_version, at, now, quota_ttl, failures_ttl }.why_resume();
    PauseTimes {
        since,
        ends: Some(at + ttl),
        ends_with_update: kind == "failures" && plugin_version.is_some(),
        is_over: why.is_some(),
        was_updated: matches!(why, Some(WhyResume::PluginUpdated)),
    }
}
