//! Everything that the disk tells about one file's last edit.

use codex_pair_core::format::JsonBuf;
use codex_pair_core::state::layout::inflight_name;
use codex_pair_core::state::log::Entries;
use codex_pair_core::state::{Project, inflight};
use codex_pair_core::sys::{Result, path};
use serde::Serialize;
use ts_rs::TS;

use crate::doctor::{self, Finding};
use crate::findings::{Collector, Concern};
use crate::paths::{Source, Sources};
use crate::pause::Term;
use crate::plugin::entry::{Entry, Outcome};
use crate::plugin::records::{self, Activity};
use crate::plugin::rules::{self, Exclusion};
use crate::running::{self, Run};

/// Far more than the plugin needs from its note that a file is too large to the start of the review.
const NOTE_TO_REVIEW_MS: f64 = 60_000.0;

/// Times are epoch milliseconds.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Evidence {
    /// `None` if the file does not exist.
    pub(super) modified: Option<f64>,
    pub(super) pause: Option<Term>,
    pub(super) run: Option<Run>,
    pub(super) waiting_since: Option<f64>,
    pub(super) exclusion: Option<Exclusion>,
    /// A skip or a failure since the last review.
    pub(super) setback: Option<Event>,
    pub(super) review: Option<Event>,
    /// The log's note that the review saw only a part of the file.
    pub(super) over_cap: Option<String>,
    /// Whether an edit was dropped because the review was running.
    pub(super) coalesced: bool,
    pub(super) concerns: Vec<Concern>,
    pub(super) undelivered: bool,
    /// In `include`, if that leaves the file out.
    pub(super) problems: Vec<Finding>,
}

/// An entry of the log that tells an outcome.
#[derive(Serialize, TS)]
pub(super) struct Event {
    pub(super) entry: JsonBuf,
    pub(super) began: Option<f64>,
    pub(super) ended: Option<f64>,
    #[serde(skip)]
    pub(super) outcome: Outcome,
}

/// Tells the spellings of one file from other files.
struct Subject<'a> {
    given: &'a str,
    source: &'a Source,
    sources: Sources<'a>,
    /// A lock is named after the spelling that the agent used.
    lock_names: Vec<String>,
}

impl Subject<'_> {
    async fn is(&mut self, file: &str) -> bool {
        file == self.given || self.sources.get(file).await.real == self.source.real
    }

    async fn find(&mut self, activities: Vec<Activity>) -> Option<Activity> {
        for activity in activities {
            if self.is(&activity.file).await {
                return Some(activity);
            }
        }
        None
    }
}

impl Evidence {
    pub(super) async fn gather(project: &Project<'_>, file: &str, source: &Source) -> Result<Self> {
        let lock_names = Vec::from([file, &source.real].map(|file| inflight_name(file.as_bytes())));
        let mut subject = Subject { given: file, source, sources: Sources::new(project).await, lock_names };
        // In the order in which an edit passes them, so that one on its way is seen at least once.
        let waiting_since = subject.find(records::waiting(project).await).await.map(|edit| edit.since);
        let runs = running::list(project, &inflight::list(project).await).await;
        let mut evidence = Self { modified: source.modified_ms, waiting_since, ..Self::default() };
        evidence.read_log(project, &mut subject).await?;
        for run in runs {
            let is_named = match &run.file {
                Some(file) => subject.is(file).await,
                None => false,
            };
            if is_named || subject.lock_names.contains(&run.lock_name) {
                evidence.run = Some(run);
            }
        }
        evidence.undelivered = subject.find(records::undelivered(project).await).await.is_some();
        // Rules see the path below the project, however the two were spelled to us.
        let top = path::parent(&project.root).unwrap_or(&project.root);
        let inside = path::join(top, &subject.sources.relative(source));
        evidence.exclusion =
            rules::exclusion(project, if file.starts_with(top) { file } else { &inside }).await;
        if matches!(evidence.exclusion, Some(Exclusion::NotIncluded)) {
            evidence.problems = doctor::bad_patterns(project, rules::INCLUDE).await;
        }
        Ok(evidence)
    }

    /// Reads back to the file's last review, and on to what was noted as that began.
    async fn read_log(&mut self, project: &Project<'_>, subject: &mut Subject<'_>) -> Result<()> {
        let (io, mut log) = (project.io, Entries::open(project).await?);
        while let Some(json) = log.next().await? {
            let entry = Entry::new(json.as_json());
            if let Some(began) = self.review.as_ref().and_then(|review| review.began)
                && entry.ended(io).await.is_some_and(|ended| ended < began - NOTE_TO_REVIEW_MS)
            {
                break;
            }
            let Some(file) = entry.file(project) else { continue };
            if !subject.is(&file).await {
                continue;
            }
            let (began, ended) = (entry.began(io).await, entry.ended(io).await);
            let event = |outcome| Some(Event { entry: json.clone(), began, ended, outcome });
            match (entry.outcome(), &self.review) {
                (Some(outcome), None) if outcome.is_review() => {
                    subject.lock_names.push(inflight_name(file.as_bytes()));
                    self.concerns =
                        Collector::new(project).await.concerns_of(&entry, &file, subject.source).await;
                    self.review = event(outcome);
                }
                (Some(outcome), None) if self.setback.is_none() => {
                    subject.lock_names.push(inflight_name(file.as_bytes()));
                    self.setback = event(outcome);
                }
                (Some(Outcome::Skipped), Some(review)) => {
                    self.coalesced |= entry.is_coalesced() && ended >= review.began;
                }
                (Some(_), Some(_)) => break,
                // A later note is that of an edit which came during the review.
                (None, Some(review))
                    if entry.is_over_cap() && review.began.is_none_or(|at| ended <= Some(at)) =>
                {
                    self.over_cap = entry.reason();
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The file's last outcome in the log.
    pub(super) fn last(&self) -> Option<&Event> {
        self.setback.as_ref().or(self.review.as_ref())
    }
}
