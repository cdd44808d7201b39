//! What the reviews found.

use std::collections::{BTreeMap, BTreeSet};

use codex_pair_core::format::json::{Map, to_json};
use codex_pair_core::format::{JsonBuf, time};
use codex_pair_core::state::log::Entries;
use codex_pair_core::state::{Project, acks};
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::nested;
use crate::paths::{Source, Sources, relative};
use crate::plugin::entry::{Entry, Outcome, Severity};
use crate::plugin::gate;

const NO_TEXT: &str = "(The log has only a count for this finding. Its text went to the agent.)";

/// One concern of one review.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Concern {
    pub(crate) file: String,
    pub(crate) severity: Severity,
    pub(crate) text: String,
    /// The hash that the stop gate knows it by. `None` if the log lacks its text.
    pub(crate) hash: Option<String>,
    pub(crate) acknowledged: bool,
    /// When the review ended.
    at: Option<String>,
    /// The top folder of its project, if that lies inside the one that was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub(crate) project: Option<String>,
    /// The file, from the top folder of the project that was asked about.
    relative: String,
    /// Whether the file differs from what the review saw.
    outdated: bool,
}

impl Concern {
    pub(crate) fn is_open_high(&self) -> bool {
        self.severity == Severity::High && !self.acknowledged
    }
}

/// The concerns of each existing file's current review.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Gravest first.
    pub(crate) concerns: Vec<Concern>,
    reviewed_files: usize,
    damaged_lines: u64,
    /// What the list may lack, as sentences.
    pub(crate) gaps: Vec<String>,
}

impl Findings {
    /// Adds the findings of the projects inside `outer`, and gives the top folders of those.
    pub(crate) async fn add_nested(&mut self, outer: &Project<'_>) -> Vec<String> {
        let nested = nested::find(outer).await;
        for top in &nested.projects {
            match read_one(&Project::new(outer.io, top), None).await {
                Ok(inner) => self.merge(inner, top, &relative(outer.top(), top)),
                Err(error) => {
                    self.gaps.push(format!("The log of the nested project {top} cannot be read: {error}"));
                }
            }
        }
        if !nested.is_complete {
            self.gaps.push(format!(
                "The search for nested projects stopped after {} folders.",
                nested::MAX_FOLDERS
            ));
        }
        self.sort();
        nested.projects
    }

    fn merge(&mut self, mut inner: Self, top: &str, top_from_outer: &str) {
        let separator = if top.starts_with('/') { '/' } else { '\\' };
        for concern in &mut inner.concerns {
            concern.project = Some(top.to_owned());
            concern.relative = format!("{top_from_outer}{separator}{}", concern.relative);
        }
        self.concerns.append(&mut inner.concerns);
        self.gaps.append(&mut inner.gaps);
        self.reviewed_files += inner.reviewed_files;
        if inner.damaged_lines > 0 {
            self.gaps.push(format!("The log of the nested project {top} has damaged lines."));
        }
    }

    fn sort(&mut self) {
        self.concerns.sort_by(|a, b| (a.severity, &a.relative).cmp(&(b.severity, &b.relative)));
    }
}

/// The review that counts for one file, of those seen so far.
struct Current {
    concerns: Vec<Concern>,
    /// `false` if it is of another text than the file's, so that an older review of this text would replace it.
    is_final: bool,
}

/// Turns entries of the log into concerns. It must get them newest first.
pub(crate) struct Collector<'a> {
    project: &'a Project<'a>,
    pub(crate) sources: Sources<'a>,
    acks: Map<JsonBuf>,
    /// By real path. Only files that exist are kept, so a long log does not make this grow.
    reviews: BTreeMap<String, Current>,
    /// The files that may have findings in an entry which we do not understand.
    not_understood: BTreeSet<String>,
}

impl<'a> Collector<'a> {
    pub(crate) async fn new(project: &'a Project<'a>) -> Self {
        let (sources, acks) = (Sources::new(project).await, acks::read(project).await);
        Self { project, sources, acks, reviews: BTreeMap::new(), not_understood: BTreeSet::new() }
    }

    /// The file of `entry`, as it was logged and as it is now.
    pub(crate) async fn file_of(&mut self, entry: &Entry<'_>) -> Option<(String, Source)> {
        let file = entry.file(self.project)?;
        let source = self.sources.get(&file).await;
        Some((file, source))
    }

    pub(crate) async fn concerns_of(
        &mut self,
        entry: &Entry<'_>,
        file: &str,
        source: &Source,
    ) -> Vec<Concern> {
        let at = entry.ended(self.project.io).await.map(|ms| time::iso(ms as u64));
        let (relative, outdated) =
            (self.sources.relative(source), self.sources.is_outdated(entry, source).await);
        let concern = |(severity, text): (Severity, Option<String>)| {
            let hash = text.as_ref().map(|text| gate::concern_hash(&relative, text));
            let ack = hash.as_ref().and_then(|hash| self.acks.get(to_json(hash).as_json()));
            let acknowledged = ack.is_some_and(|ack| ack.as_json().is_truthy());
            let text = text.unwrap_or_else(|| NO_TEXT.to_owned());
            let (file, at, relative) = (file.to_owned(), at.clone(), relative.clone());
            Concern { file, severity, text, hash, acknowledged, at, project: None, relative, outdated }
        };
        entry.concerns().into_iter().map(concern).collect()
    }

    /// Keeps the concerns of `entry` if it is the newest review of the text that its file has now. Failing
    /// that, the newest review of the file counts.
    pub(crate) async fn offer(&mut self, entry: &Entry<'_>) {
        let Some(outcome) =
            entry.outcome().filter(|&outcome| outcome.is_review() || outcome == Outcome::Unknown)
        else {
            return;
        };
        let Some((file, source)) = self.file_of(entry).await else { return };
        if source.modified_ms.is_none() || self.has_final_review(&source.real) {
            return;
        }
        let has_text = self.sources.has_text(&source, entry.content_hash()).await;
        if has_text != Some(true) && self.reviews.contains_key(&source.real) {
            return;
        }
        let concerns = self.concerns_of(entry, &file, &source).await;
        if outcome == Outcome::Unknown || outcome == Outcome::Concerns && concerns.is_empty() {
            self.not_understood.insert(source.real.clone());
        }
        if outcome.is_review() {
            self.reviews.insert(source.real, Current { concerns, is_final: has_text != Some(false) });
        }
    }

    fn has_final_review(&self, real_path: &str) -> bool {
        self.reviews.get(real_path).is_some_and(|review| review.is_final)
    }

    pub(crate) fn finish(self, damaged_lines: u64) -> Findings {
        let gap =
            |file| format!("The log has an entry on {file} that is not understood, and may hold findings.");
        let mut findings = Findings {
            reviewed_files: self.reviews.len(),
            concerns: self.reviews.into_values().flat_map(|review| review.concerns).collect(),
            damaged_lines,
            gaps: self.not_understood.into_iter().map(gap).collect(),
        };
        findings.sort();
        findings
    }
}

/// The findings of the file at the absolute path `only`, or else of the project and the projects inside it.
pub async fn read(project: &Project<'_>, only: Option<&str>) -> Result<Findings> {
    let mut findings = read_one(project, only).await?;
    if only.is_none() {
        findings.add_nested(project).await;
    }
    Ok(findings)
}

async fn read_one(project: &Project<'_>, only: Option<&str>) -> Result<Findings> {
    let (mut log, mut collector) = (Entries::open(project).await?, Collector::new(project).await);
    let only = match only {
        Some(file) => Some(Source::at(project.io, file).await.real),
        None => None,
    };
    while !only.as_ref().is_some_and(|only| collector.has_final_review(only))
        && let Some(json) = log.next().await?
    {
        let entry = Entry::new(json.as_json());
        if only.is_none() || collector.file_of(&entry).await.map(|(_, source)| source.real) == only {
            collector.offer(&entry).await;
        }
    }
    Ok(collector.finish(log.damaged_lines))
}
