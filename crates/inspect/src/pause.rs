//! When a pause began, and when it ends.

use codex_pair_core::format::{Json, time};
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::PAUSED;
use codex_pair_core::state::pause::{Expiry, Pause};
use serde::Serialize;
use ts_rs::TS;

/// How long each kind of automatic pause lasts, in milliseconds.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named after the kinds")]
pub struct Ttls {
    pub quota: f64,
    pub failures: f64,
}

/// A pause's times, in epoch milliseconds.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Term {
    since: Option<f64>,
    /// `None` if only a person ends it.
    ends: Option<f64>,
    /// Whether an update of the plugin ends it sooner.
    ends_with_update: bool,
    /// Whether the next hook will end it.
    pub(crate) is_over: bool,
}

/// The sentinel of an automatic pause, unless someone has edited it into a manual one.
fn automatic(pause: &Pause) -> Option<Json<'_>> {
    let Pause::Automatic(sentinel) = pause else { return None };
    Some(sentinel.as_json()).filter(|sentinel| !sentinel.get("manual").is_some_and(Json::is_truthy))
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

pub(crate) async fn term(project: &Project<'_>, pause: &Pause, ttls: Ttls) -> Term {
    let io = project.io;
    let Some(sentinel) = automatic(pause) else {
        let since = io.log_err(io.lstat(&project.path(PAUSED)).await).flatten().map(|stat| stat.modified_ms);
        return Term { since, ends: None, ends_with_update: false, is_over: false };
    };
    let since = time::parse(io, sentinel.get("at")).await;
    let (kind, ttl) =
        if is_for_quota(sentinel) { ("quota", ttls.quota) } else { ("failures", ttls.failures) };
    let (at, now) = (since.unwrap_or(f64::NAN), io.now() as f64);
    let expiry = Expiry {
        kind,
        plugin_version: None,
        current_version: None,
        at,
        now,
        quota_ttl: ttl,
        failures_ttl: ttl,
    };
    let ends_with_update = kind == "failures" && sentinel.get("pluginVersion").is_some_and(Json::is_truthy);
    Term { since, ends: Some(at + ttl), ends_with_update, is_over: expiry.why_resume().is_some() }
}
