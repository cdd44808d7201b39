//! The pause sentinel. An empty file is a person's pause; JSON in it is an automatic one, which expires.

use super::layout::{FAILURES, Make, PAUSED, STATE};
use super::{Project, inflight};
use crate::claim::{Claim, Shape, under_claim};
use crate::error::if_present;
use crate::json::{Json, Object, Raw, ToJson};
use crate::{Code, Result, staged, time};

/// The sentinel and the failure count change together, so they share one claim.
pub(crate) const RESOURCE: &str = "pause";

/// Why reviews are off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pause {
    /// An empty sentinel, or one that we do not understand. Only a person ends it.
    Manual,
    /// A sentinel that is there but cannot be read, which is as binding as a manual one.
    Unreadable(Code),
    /// The sentinel's JSON.
    Automatic(Raw),
}

impl ToJson for Pause {
    fn write_json(&self, out: &mut String) {
        let manual = Object::new().with("manual", &true);
        match self {
            Self::Manual => manual.write_json(out),
            Self::Unreadable(code) => manual.with("unreadable", &code.name()).write_json(out),
            Self::Automatic(json) => json.write_json(out),
        }
    }
}

/// Whether there is a sentinel. One that cannot be looked at counts.
pub async fn is_paused(project: &Project<'_>) -> bool {
    project.io.hide(project.io.stat(&project.path(PAUSED)).await).is_none_or(|stat| stat.is_some())
}

/// The pause, if there is one.
pub async fn read(project: &Project<'_>) -> Option<Pause> {
    let text = match project.io.read_text(&project.path(PAUSED)).await {
        Ok(text) => text?,
        Err(error) => {
            project.io.note(&error);
            return Some(if error.means_damaged() { Pause::Manual } else { Pause::Unreadable(error.code()) });
        }
    };
    let automatic = Json::parse(text.trim()).ok().filter(|json| {
        let members = json.members();
        members.get("kind").is_some_and(|kind| kind.is("quota") || kind.is("failures"))
            && members.get_string("reason").is_some()
    });
    Some(automatic.map_or(Pause::Manual, |json| Pause::Automatic(json.to_raw())))
}

/// What an automatic pause records, as the caller's JSON.
#[derive(Clone, Copy)]
pub struct Cause<'a> {
    /// `"quota"` or `"failures"`.
    pub kind: Option<Json<'a>>,
    /// The provider's error, clamped.
    pub reason: Json<'a>,
    /// When the provider says that the quota returns.
    pub reset_hint: Option<Json<'a>>,
    /// The plugin's version, so that an update can end the pause.
    pub plugin_version: Option<Json<'a>>,
}

/// Pauses, unless there is a pause already. Of several callers exactly one gets `true`.
pub async fn write_automatic(project: &Project<'_>, cause: Cause<'_>) -> bool {
    let io = project.io;
    let body = Object::new()
        .with("v", &1u32)
        .with_some("kind", cause.kind)
        .with("reason", &cause.reason)
        .with_some("resetHint", cause.reset_hint)
        .with_some("pluginVersion", cause.plugin_version)
        .with("at", &time::iso(io.now()))
        .to_json();
    let sentinel = project.path(PAUSED);
    if matches!(io.lstat(&sentinel).await, Ok(Some(_))) {
        return false;
    }
    let Some(state) = io.hide(project.folder(STATE, Make::Everything).await) else { return false };
    let Some(draft) = io.hide(project.stage(Make::Everything).await) else { return false };
    let written =
        io.hide(staged::publish_new(io, draft, &sentinel, body.0.as_bytes(), true).await) == Some(true);
    if written {
        io.flush_folder(&state).await;
    }
    written
}

/// Ends an automatic pause and clears the failure count.
///
/// With `expected`, the `kind` and `at` that the caller judged, a pause that has changed since stays.
pub async fn clear_automatic(project: &Project<'_>, expected: Option<Json<'_>>) -> bool {
    if !is_clearable(project, expected).await {
        return false;
    }
    if project.io.hide(project.folder(STATE, Make::Nothing).await).is_none() {
        return false;
    }
    let mut claim = Claim::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    let outcome = under_claim!(claim, async {
        let clearable = is_clearable(project, expected).await;
        if clearable {
            remove_both(project, &mut claim).await?;
        }
        Result::Ok(clearable)
    });
    project.io.hide(outcome) == Some(true)
}

async fn is_clearable(project: &Project<'_>, expected: Option<Json<'_>>) -> bool {
    let Some(Pause::Automatic(current)) = read(project).await else { return false };
    let current = Json::trusted(&current.0).members();
    // Someone has made it a manual one by editing it.
    if current.get("manual").is_some_and(Json::is_truthy) {
        return false;
    }
    let Some(expected) = expected else { return true };
    ["kind", "at"].iter().all(|key| match (current.get(key), expected.get(key)) {
        (Some(current), Some(expected)) => current.roughly_same(expected),
        (current, expected) => current.is_none() && expected.is_none(),
    })
}

async fn remove_both(project: &Project<'_>, claim: &mut Claim<'_>) -> Result<()> {
    // In this order a crash leaves a pause that expires, not a count that pauses again.
    remove_count(project, claim).await?;
    claim.remove(&project.path(PAUSED)).await
}

async fn remove_count(project: &Project<'_>, claim: &mut Claim<'_>) -> Result<()> {
    match claim.remove(&project.path(FAILURES)).await {
        // A folder in the count's place holds no count.
        Err(error) if error.code() == Code::IsFolder => project.io.note(&error),
        outcome => outcome?,
    }
    Ok(())
}

/// Pauses until someone resumes. It replaces an automatic pause.
pub async fn pause_manually(project: &Project<'_>) -> Result<()> {
    let state = project.folder(STATE, Make::Everything).await?;
    let mut claim = Claim::new(project, RESOURCE, Shape::File, Make::Everything);
    under_claim!(claim, async {
        // A person may have left a note in their own sentinel.
        if read(project).await == Some(Pause::Manual) {
            return Ok(());
        }
        claim.replace(&project.path(PAUSED), b"").await
    })?;
    project.io.flush_folder(&state).await;
    Ok(())
}

/// Ends any pause, clears the failure count and frees dead holders' locks. `true` if there was a pause.
pub async fn resume(project: &Project<'_>) -> Result<bool> {
    let io = project.io;
    let Some(state) = if_present(project.folder(STATE, Make::Nothing).await)? else { return Ok(false) };
    let mut claim = Claim::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    let was_paused = under_claim!(claim, async {
        if io.lstat(&project.path(PAUSED)).await?.is_none() {
            return remove_count(project, &mut claim).await.map(|()| false);
        }
        remove_both(project, &mut claim).await.map(|()| true)
    })?;
    io.flush_folder(&state).await;
    inflight::sweep(project).await;
    Ok(was_paused)
}

/// What decides whether an automatic pause is over. Times are in milliseconds, and may be NaN.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the arguments of `resolveAutoResume`")]
pub struct Expiry<'a> {
    pub kind: &'a str,
    pub plugin_version: Option<&'a str>,
    pub current_version: Option<&'a str>,
    pub at: f64,
    pub now: f64,
    pub quota_ttl: f64,
    pub failures_ttl: f64,
}

impl Expiry<'_> {
    /// Why the pause should end now, or `None` if it should stay.
    pub fn why_resume(&self) -> Option<&'static str> {
        let updated =
            matches!((self.plugin_version, self.current_version), (Some(then), Some(now)) if then != now);
        let ttl = match self.kind {
            "quota" => self.quota_ttl,
            // An update may well have fixed what was failing.
            "failures" if updated => return Some("plugin-updated"),
            "failures" => self.failures_ttl,
            _ => return None,
        };
        // A pause without a readable date must not last for ever.
        (!self.at.is_finite() || self.now - self.at >= ttl).then_some("ttl-expired")
    }
}
