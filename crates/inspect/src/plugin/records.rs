//! The plugin's files in `state/`: each is about one source file, and is named as its inflight lock is.

use codex_pair_core::format::{Json, json};
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::STATE;
use codex_pair_core::sys::path;
use serde::Serialize;
use ts_rs::TS;

use super::gate;

/// Far more than a worker needs from its `reviewing/` marker to the lock.
pub(crate) const START_UP_MS: f64 = 60_000.0;

/// Something that has been going on with a file.
#[derive(Clone, Serialize, TS)]
pub(crate) struct Activity {
    pub(crate) file: String,
    /// In epoch milliseconds.
    pub(crate) since: f64,
    /// The name of the file's inflight lock.
    #[serde(skip)]
    pub(crate) lock_name: String,
}

/// Edits that wait for more edits before they are reviewed.
pub(crate) async fn waiting(project: &Project<'_>) -> Vec<Activity> {
    let now = project.io.now() as f64;
    read(project, "debounce", |record, _| {
        let record = record.members();
        let waits = record.get_number("reviewedGen")? < record.get_number("generation")?;
        record.get_number("burstStartedAt").filter(|since| waits && now - since <= gate::WAITS_FOR_EDIT_MS)
    })
    .await
}

/// Workers that have begun a review, and have not seen it end.
pub(crate) async fn reviewing(project: &Project<'_>) -> Vec<Activity> {
    read(project, "reviewing", |_, written| Some(written)).await
}

/// Verdicts that the agent has not been shown yet.
pub(crate) async fn undelivered(project: &Project<'_>) -> Vec<Activity> {
    read(project, "pending", |record, written| record.members().get_string("message").map(|_| written)).await
}

/// The records in `folder`, oldest first. `since` gets each with its file's time, and may pass it over.
async fn read(
    project: &Project<'_>,
    folder: &str,
    since: impl Fn(Json<'_>, f64) -> Option<f64>,
) -> Vec<Activity> {
    let (io, folder) = (project.io, project.path(&[STATE[0], folder]));
    let mut found = Vec::new();
    for entry in io.log_unless_absent(io.list(&folder).await).unwrap_or_default() {
        let path = path::join(&folder, &entry.name);
        if let Some(lock_name) = entry.name.strip_suffix(".json")
            && let Some(record) = json::read_or_log(io, &path).await
            && let Some(file) = record.as_json().get("file").and_then(Json::string)
            && let Ok(Some(stat)) = io.stat(&path).await
            && let Some(since) = since(record.as_json(), stat.modified_ms)
        {
            found.push(Activity { file, since, lock_name: lock_name.to_owned() });
        }
    }
    found.sort_by(|a, b| a.since.total_cmp(&b.since));
    found
}
