//! The pause file, or *sentinel*. An empty file is a person's pause; JSON in it is an automatic one, which expires.

pub use codex_pair_pure::resume::{Expiry, WhyResume};
use serde::Serialize;
use ts_rs::TS;

use super::inflight;
use super::layout::{FAILURES, Make, PAUSED, Project, STATE};
use super::transaction::{Shape, Transaction, transact};
use crate::format::{Json, JsonBuf, json, text, time};
use crate::sys::{Code, Durability, Result, if_present};

/// The sentinel and the failure count change together, so they are one resource to a transaction.
pub const RESOURCE: &str = "pause";

/// Why reviews are off.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum Pause {
    /// A sentinel that is empty, or that we do not understand. Only a person ends it.
    Manual {
        /// How JavaScript distinguishes it from an automatic pause.
        #[ts(type = "true")]
        manual: bool,
        /// Why the sentinel cannot be read, if it cannot.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional, type = "string")]
        unreadable: Option<Code>,
    },
    /// The sentinel's JSON.
    Automatic(#[ts(type = r#"{ kind: "quota" | "failures", reason: string }"#)] JsonBuf),
}

impl Pause {
    const BY_HAND: Self = Self::Manual { manual: true, unreadable: None };

    /// Whether a person is known to have paused, which they can also do by adding `manual` to an automatic pause.
    pub fn is_by_hand(&self) -> bool {
        match self {
            Self::Manual { unreadable, .. } => unreadable.is_none(),
            Self::Automatic(sentinel) => sentinel.as_json().get("manual").is_some_and(Json::is_truthy),
        }
    }
}

/// Whether there is a sentinel. If `stat` fails for another reason than its absence, there is taken to be one.
pub async fn is_paused(project: &Project<'_>) -> bool {
    project.io.log_err(project.io.stat(&project.path(PAUSED)).await).is_none_or(|stat| stat.is_some())
}

/// The pause, if there is one.
pub async fn read(project: &Project<'_>) -> Option<Pause> {
    let text = match text::read(project.io, &project.path(PAUSED)).await {
        Ok(text) => text?,
        Err(error) => {
            project.io.log(&error);
            let unreadable = (!error.means_damaged()).then_some(error.code());
            return Some(Pause::Manual { manual: true, unreadable });
        }
    };
    let automatic = Json::parse(text.trim()).ok().filter(|json| {
        let members = json.members();
        members.get("kind").is_some_and(|kind| kind.is("quota") || kind.is("failures"))
            && members.get_string("reason").is_some()
    });
    Some(automatic.map_or(Pause::BY_HAND, |json| Pause::Automatic(json.to_buf())))
}

/// What an automatic pause records, as the caller's JSON.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause<'a> {
    /// `"quota"` or `"failures"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Json<'a>>,
    /// The provider's error, clamped.
    pub reason: Json<'a>,
    /// When the provider says that the quota returns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reset_hint: Option<Json<'a>>,
    /// The plugin's version, so that an update can end the pause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin_version: Option<Json<'a>>,
}

#[derive(Serialize)]
struct Sentinel<'a> {
    v: u32,
    #[serde(flatten)]
    cause: Cause<'a>,
    at: String,
}

/// Pauses, unless there is a pause already. Of several callers exactly one gets `true`.
pub async fn write_automatic(project: &Project<'_>, cause: Cause<'_>) -> bool {
    let io = project.io;
    let body = json::to_json(&Sentinel { v: 1, cause, at: time::iso(io.now()) });
    let sentinel = project.path(PAUSED);
    if matches!(io.lstat(&sentinel).await, Ok(Some(_))) {
        return false;
    }
    if io.log_err(project.folder(STATE, Make::Everything).await).is_none() {
        return false;
    }
    let Some(temp) = io.log_err(project.temp_file(Make::Everything).await) else { return false };
    let written = io
        .log_err(temp.persist_new(io, &sentinel, body.text().as_bytes(), Durability::Flushed).await)
        == Some(true);
    if written {
        project.flush(STATE).await;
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
    if project.io.log_err(project.folder(STATE, Make::Nothing).await).is_none() {
        return false;
    }
    let mut tx = Transaction::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    let outcome = transact!(tx, async {
        let clearable = is_clearable(project, expected).await;
        if clearable {
            remove_both(project, &mut tx).await?;
        }
        Result::Ok(clearable)
    });
    project.io.log_err(outcome) == Some(true)
}

async fn is_clearable(project: &Project<'_>, expected: Option<Json<'_>>) -> bool {
    let Some(Pause::Automatic(current)) = read(project).await.filter(|pause| !pause.is_by_hand()) else {
        return false;
    };
    let current = current.as_json().members();
    let Some(expected) = expected else { return true };
    ["kind", "at"].iter().all(|key| match (current.get(key), expected.get(key)) {
        (Some(current), Some(expected)) => current.same_scalar(expected),
        (current, expected) => current.is_none() && expected.is_none(),
    })
}

async fn remove_both(project: &Project<'_>, tx: &mut Transaction<'_>) -> Result<()> {
    // A crash between the two must not leave a high count behind, which would pause again at the next failure.
    remove_count(project, tx).await?;
    tx.remove(&project.path(PAUSED)).await
}

async fn remove_count(project: &Project<'_>, tx: &mut Transaction<'_>) -> Result<()> {
    match tx.remove(&project.path(FAILURES)).await {
        // A folder in the count's place holds no count.
        Err(error) if error.code() == Code::IsFolder => project.io.log(&error),
        outcome => outcome?,
    }
    Ok(())
}

/// Pauses until someone resumes. It replaces an automatic pause. `false` if it was paused by hand already.
pub async fn pause_manually(project: &Project<'_>) -> Result<bool> {
    project.folder(STATE, Make::Everything).await?;
    let mut tx = Transaction::new(project, RESOURCE, Shape::File, Make::Everything);
    let paused = transact!(tx, async {
        // A person may have left a note in their own sentinel.
        if read(project).await.is_some_and(|pause| pause.is_by_hand()) {
            return Ok(false);
        }
        tx.replace(&project.path(PAUSED), b"").await.map(|()| true)
    })?;
    project.flush(STATE).await;
    Ok(paused)
}

/// Ends any pause, clears the failure count and frees dead holders' locks. `true` if there was a pause.
pub async fn resume(project: &Project<'_>) -> Result<bool> {
    let io = project.io;
    let Some(state) = if_present(project.folder(STATE, Make::Nothing).await)? else { return Ok(false) };
    let mut tx = Transaction::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    let was_paused = transact!(tx, async {
        if io.lstat(&project.path(PAUSED)).await?.is_none() {
            return remove_count(project, &mut tx).await.map(|()| false);
        }
        remove_both(project, &mut tx).await.map(|()| true)
    })?;
    io.flush_folder(&state).await;
    inflight::sweep(project).await;
    Ok(was_paused)
}
