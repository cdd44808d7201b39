//! What keeps the stop gate waiting in `state/reviewing/`, although no lock goes with it.

use codex_pair_core::format::json;
use codex_pair_core::state::Project;
use codex_pair_core::state::inflight::killed;
use codex_pair_core::state::layout::{INFLIGHT, Make, REVIEWING};
use codex_pair_core::sys::{Io, Kind, Result, path};

use super::finding::{Finding, Fix};
use crate::plugin::{gate, records};

/// An inflight lock. A marker of the same name belongs to it if the marker is at least `from_age_ms` old.
pub(super) struct LockAge {
    pub(super) lock_name: String,
    pub(super) from_age_ms: f64,
}

pub(super) async fn examine(project: &Project<'_>, locks: &[LockAge]) -> Vec<Finding> {
    let (io, mut findings) = (project.io, Vec::new());
    let Ok(folder) = project.folder(REVIEWING, Make::Nothing).await else { return findings };
    let readable = records::reviewing(project).await;
    for entry in io.log_err(io.list(&folder).await).unwrap_or_default() {
        let path = path::join(&folder, &entry.name);
        let Some(age_ms) = stale_age_ms(io, &path).await else { continue };
        let Some(name) = lock_name(&path).filter(|_| entry.kind == Kind::File) else {
            findings.push(Finding::foreign(&path, "a review's marker"));
            continue;
        };
        if !locks.iter().any(|lock| lock.lock_name == name && age_ms >= lock.from_age_ms) {
            let file = readable.iter().find(|it| it.lock_name == name).map_or("a file", |it| &it.file);
            let cause = format!(
                "The review of {file} was killed and left this marker, so the stop gate waits for it."
            );
            findings.push(Finding::fixable("killed-review", &path, &cause, Fix::RemoveMarker));
        }
    }
    findings
}

/// Removes the marker at `path`, unless a review of its file has begun since. Workers take no lock for it, so
/// one that starts in the last instant can lose its marker. The gate then waits for its lock.
pub(super) async fn remove(project: &Project<'_>, path: &str) -> Result<bool> {
    let (io, Some(name)) = (project.io, lock_name(path)) else { return Ok(false) };
    let is_locked = io.lstat(&path::join(&project.path(INFLIGHT), name)).await?.is_some();
    let Some(age_ms) = stale_age_ms(io, path).await.filter(|_| !is_locked) else { return Ok(false) };
    let marker = json::read_or_log(io, path).await;
    let file = marker.as_ref().and_then(|marker| marker.as_json().get("file"));
    killed::record(project, name, file, io.now() as f64 - age_ms).await;
    io.unlink(path).await
}

fn lock_name(path: &str) -> Option<&str> {
    path::name(path).strip_suffix(".json").filter(|name| gate::is_hash(name))
}

/// Its age, if the gate still waits for it and its worker should long have had the lock.
async fn stale_age_ms(io: &Io, path: &str) -> Option<f64> {
    let age_ms = io.now() as f64 - io.lstat(path).await.ok()??.modified_ms;
    (records::START_UP_MS..gate::WAITS_FOR_REVIEW_MS).contains(&age_ms).then_some(age_ms)
}
