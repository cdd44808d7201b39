//! What the reviews found.

use std::collections::BTreeSet;

use codex_pair_core::format::json::{Map, to_json};
use codex_pair_core::format::{JsonBuf, time};
use codex_pair_core::state::log::Entries;
use codex_pair_core::state::{Project, acks};
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::paths::{Source, Sources};
use crate::plugin::entry::{Entry, Outcome, Severity};
use crate::plugin::gate;

/// One concern of one review.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Concern {
    pub(crate) file: String,
    pub(crate) severity: Severity,
    pub(crate) text: String,
    /// The stop gate's.
    pub(crate) hash: String,
    pub(crate) acknowledged: bool,
    /// When the review ended.
    at: Option<String>,
    /// The file, from the project's top folder.
    relative: String,
    /// Whether the file has changed since the review began.
    outdated: bool,
}

/// The concerns of each existing file's last review.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Gravest first.
    pub(crate) concerns: Vec<Concern>,
    reviewed_files: usize,
    damaged_lines: u64,
}

/// Turns entries of the log into concerns. It must get them newest first.
pub(crate) struct Collector<'a> {
    project: &'a Project<'a>,
    sources: Sources<'a>,
    acks: Map<JsonBuf>,
    /// By their real paths. They exist, so the project bounds their number, and not the log.
    reviewed: BTreeSet<String>,
    concerns: Vec<Concern>,
}

impl<'a> Collector<'a> {
    pub(crate) async fn new(project: &'a Project<'a>) -> Self {
        let (sources, acks) = (Sources::new(project).await, acks::read(project).await);
        Self { project, sources, acks, reviewed: BTreeSet::new(), concerns: Vec::new() }
    }

    /// The file that `entry` is a review of, as it was logged and as it is now.
    pub(crate) async fn reviewed_file(&mut self, entry: &Entry<'_>) -> Option<(String, Source)> {
        let file = entry.file(self.project).filter(|_| entry.outcome().is_some_and(Outcome::is_review))?;
        let source = self.sources.get(&file).await;
        Some((file, source))
    }

    pub(crate) async fn concerns_of(&self, entry: &Entry<'_>, file: &str, source: &Source) -> Vec<Concern> {
        let io = self.project.io;
        let at = entry.ended(io).await.map(|ms| time::iso(ms as u64));
        let (relative, outdated) =
            (self.sources.relative(source), source.changed_since(entry.began(io).await));
        let concern = |(severity, text): (Severity, String)| {
            let hash = gate::concern_hash(&relative, &text);
            let ack = self.acks.get(to_json(&hash).as_json());
            let acknowledged = ack.is_some_and(|ack| ack.as_json().is_truthy());
            let (file, at, relative) = (file.to_owned(), at.clone(), relative.clone());
            Concern { file, severity, text, hash, acknowledged, at, relative, outdated }
        };
        entry.concerns().into_iter().map(concern).collect()
    }

    /// Keeps the concerns of `entry`, if it is the last review of a file that exists.
    pub(crate) async fn offer(&mut self, entry: &Entry<'_>) {
        if let Some((file, source)) = self.reviewed_file(entry).await
            && source.modified_ms.is_some()
            && self.reviewed.insert(source.real.clone())
        {
            let concerns = self.concerns_of(entry, &file, &source).await;
            self.concerns.extend(concerns);
        }
    }

    pub(crate) fn finish(mut self, damaged_lines: u64) -> Findings {
        self.concerns.sort_by(|a, b| (a.severity, &a.relative).cmp(&(b.severity, &b.relative)));
        Findings { concerns: self.concerns, reviewed_files: self.reviewed.len(), damaged_lines }
    }
}

/// The findings of the whole project, or of the file at the absolute path `only`.
pub async fn read(project: &Project<'_>, only: Option<&str>) -> Result<Findings> {
    let (mut log, mut collector) = (Entries::open(project).await?, Collector::new(project).await);
    let only = match only {
        Some(file) => Some(Source::at(project.io, file).await.real),
        None => None,
    };
    while let Some(json) = log.next().await? {
        let entry = Entry::new(json.as_json());
        if only.is_none() {
            collector.offer(&entry).await;
        } else if collector.reviewed_file(&entry).await.map(|(_, source)| source.real) == only {
            collector.offer(&entry).await;
            break;
        }
    }
    Ok(collector.finish(log.damaged_lines))
}
