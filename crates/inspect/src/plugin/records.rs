//! The files in `state/` that are each about one source file, and are named like its inflight lock.

use codex_pair_core::format::{Json, text};
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::{KILLED, Place, REVIEWING, STATE};
use codex_pair_core::sys::path;
use serde::Serialize;
use ts_rs::TS;

use super::{context, entry};
use crate::paths::Sources;

/// Far more than a worker needs to get from waking up to the lock.
pub(crate) const START_UP_MS: f64 = 60_000.0;

const DEBOUNCE: Place = &[STATE[0], "debounce"];
const REVIEWED: Place = &[STATE[0], "reviewed"];
const PENDING: Place = &[STATE[0], "pending"];

/// One such file, whatever it holds.
#[derive(Clone, Serialize, TS)]
pub(crate) struct Record {
    pub(crate) path: String,
    pub(crate) text: String,
    /// Its mtime, in epoch milliseconds.
    pub(crate) written: f64,
}

impl Record {
    /// The name of its source file's inflight lock.
    pub(crate) fn lock_name(&self) -> &str {
        path::name(&self.path).trim_end_matches(".json")
    }

    pub(crate) fn get(&self, key: &str) -> Option<Json<'_>> {
        Json::parse(&self.text).ok()?.get(key)
    }

    pub(crate) fn file(&self) -> Option<String> {
        self.get("file")?.string()
    }

    fn activity(&self, since: f64) -> Option<Activity> {
        Some(Activity { file: self.file()?, since, lock_name: self.lock_name().to_owned() })
    }
}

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

/// A burst of edits that no review has taken up yet.
pub(crate) struct Edit {
    /// Since the first edit of the burst.
    pub(crate) burst: Activity,
    /// When the last one was made.
    pub(crate) made: f64,
    /// Whether its worker should long have woken up.
    pub(crate) is_overdue: bool,
    pub(crate) record_path: String,
}

/// What the plugin's debouncing has left on disk.
#[derive(Default)]
pub(crate) struct Debouncing {
    pub(crate) edits: Vec<Edit>,
    pub(crate) not_understood: Vec<Record>,
}

pub(crate) async fn debouncing(project: &Project<'_>) -> Debouncing {
    let (io, mut found) = (project.io, Debouncing::default());
    let due_after_ms = context::longest_debounce_ms(project).await + START_UP_MS;
    for record in read_all(project, DEBOUNCE).await {
        // 0.18 keeps `reviewedGen` in the same record, and later versions in a second one.
        let mut reviewed = record.get("reviewedGen").map_or(Some(0.0), Json::number);
        if let Some(second) =
            read(project, path::join(&project.path(REVIEWED), path::name(&record.path))).await
        {
            let Some(generation) = second.get("reviewedGen").and_then(Json::number) else {
                found.not_understood.push(second);
                continue;
            };
            reviewed = reviewed.map(|first| first.max(generation));
        }
        let began = record.get("burstStartedAt").and_then(Json::number).unwrap_or(record.written);
        match (record.activity(began), record.get("generation").and_then(Json::number), reviewed) {
            (Some(burst), Some(generation), Some(reviewed)) if reviewed < generation => {
                // An edit writes both the file and the record, and other things write only one of them.
                let modified = io.stat(&burst.file).await.ok().flatten().map(|stat| stat.modified_ms);
                let made = modified.unwrap_or(f64::INFINITY).min(record.written).max(began);
                let is_overdue = io.now() as f64 - made > due_after_ms;
                found.edits.push(Edit { burst, made, is_overdue, record_path: record.path });
            }
            (Some(_), Some(_), Some(_)) => {}
            _ => found.not_understood.push(record),
        }
    }
    found.edits.sort_by(|a, b| a.burst.since.total_cmp(&b.burst.since));
    found
}

/// The markers of 0.18's workers that have begun a review, and have not seen it end.
pub(crate) async fn reviewing(project: &Project<'_>) -> Vec<Activity> {
    read_all(project, REVIEWING).await.iter().filter_map(|record| record.activity(record.written)).collect()
}

/// Our own records of the killed reviews whose locks or markers were removed.
pub(crate) async fn killed(project: &Project<'_>) -> Vec<Record> {
    read_all(project, KILLED).await
}

/// Verdicts that the agent has not been shown yet. The plugin drops one whose file has changed since.
pub(crate) async fn undelivered(project: &Project<'_>) -> Vec<Activity> {
    let (mut sources, mut found) = (Sources::new(project).await, Vec::new());
    for record in read_all(project, PENDING).await {
        if let Some(verdict) = record.get("message").and_then(|_| record.activity(record.written)) {
            let source = sources.get(&verdict.file).await;
            let content_hash = record.get("contentHash").and_then(entry::content_hash);
            if sources.has_text(&source, content_hash).await != Some(false) {
                found.push(verdict);
            }
        }
    }
    found
}

/// The records in a folder, oldest first.
async fn read_all(project: &Project<'_>, place: Place<'_>) -> Vec<Record> {
    let (io, folder) = (project.io, project.path(place));
    let mut records = Vec::new();
    for entry in io.log_unless_absent(io.list(&folder).await).unwrap_or_default() {
        if entry.name.ends_with(".json") {
            records.extend(read(project, path::join(&folder, &entry.name)).await);
        }
    }
    records.sort_by(|a, b| a.written.total_cmp(&b.written));
    records
}

async fn read(project: &Project<'_>, path: String) -> Option<Record> {
    let io = project.io;
    let text = io.log_err(text::read(io, &path).await)??;
    let written = io.log_err(io.stat(&path).await)??.modified_ms;
    Some(Record { path, text, written })
}
