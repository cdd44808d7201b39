//! What the log says about one file.

use codex_pair_core::format::JsonBuf;
use codex_pair_core::state::Project;
use codex_pair_core::state::log::Entries;
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use super::subject::Subject;
use crate::findings::{Collector, Concern};
use crate::plugin::entry::{Entry, Outcome};

/// Far more than the plugin needs between its note that a file is too large and the start of the review.
const NOTE_TO_REVIEW_MS: f64 = 60_000.0;

/// A file's current review, and what came after it.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    /// The newest skip, failure or unknown verdict since that review.
    pub(super) unreviewed: Option<Event>,
    pub(super) review: Option<Event>,
    /// The log's note that the review saw only a part of the file.
    pub(super) over_cap: Option<String>,
    /// Whether an edit was dropped because the review was running.
    pub(super) coalesced: bool,
    pub(super) concerns: Vec<Concern>,
}

/// An entry of the log that has an outcome. Times are epoch milliseconds.
#[derive(Serialize, TS)]
pub(super) struct Event {
    pub(super) entry: JsonBuf,
    pub(super) began: Option<f64>,
    pub(super) ended: Option<f64>,
    #[serde(skip)]
    pub(super) outcome: Outcome,
    /// Whether it is about the text that the file has now, if its hash shows that.
    #[serde(skip)]
    pub(super) has_text: Option<bool>,
}

/// Which of the file's reviews and failures count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    AnyText,
    CurrentText,
}

impl History {
    pub(super) async fn read(project: &Project<'_>, subject: &mut Subject<'_>) -> Result<Self> {
        let mut history = Self::read_back(project, subject, Scope::AnyText).await?;
        // After an edit that was undone, an older review is about the file as it is.
        if [&history.unreviewed, &history.review]
            .into_iter()
            .flatten()
            .any(|event| event.has_text == Some(false))
        {
            let current = Self::read_back(project, subject, Scope::CurrentText).await?;
            if current.review.is_some() {
                history = current;
            }
        }
        // A skipped edit that left the reviewed text in place has changed nothing.
        let is_current = history.review.as_ref().is_some_and(|review| review.has_text == Some(true));
        history.unreviewed.take_if(|unreviewed| is_current && unreviewed.outcome == Outcome::Skipped);
        Ok(history)
    }

    /// The file's last outcome.
    pub(super) fn last(&self) -> Option<&Event> {
        self.unreviewed.as_ref().or(self.review.as_ref())
    }

    /// Reads back to the newest review in `scope`, and on to the notes from when that began.
    async fn read_back(project: &Project<'_>, subject: &mut Subject<'_>, scope: Scope) -> Result<Self> {
        let (io, mut log, mut history) = (project.io, Entries::open(project).await?, Self::default());
        while let Some(json) = log.next().await? {
            let entry = Entry::new(json.as_json());
            if let Some(began) = history.review.as_ref().and_then(|review| review.began)
                && entry.ended(io).await.is_some_and(|ended| ended < began - NOTE_TO_REVIEW_MS)
            {
                break;
            }
            let Some(file) = entry.file(project) else { continue };
            if !subject.is(&file).await {
                continue;
            }
            let (began, ended) = (entry.began(io).await, entry.ended(io).await);
            let has_text = subject.sources.has_text(subject.source, entry.content_hash()).await;
            let event = |outcome| Some(Event { entry: json.clone(), began, ended, outcome, has_text });
            match (entry.outcome(), &history.review) {
                (Some(_), None) if scope == Scope::CurrentText && has_text != Some(true) => {}
                (Some(outcome), None) if outcome.is_review() => {
                    let mut collector = Collector::new(project).await;
                    history.concerns = collector.concerns_of(&entry, &file, subject.source).await;
                    history.review = event(outcome);
                }
                (Some(outcome), None) if history.unreviewed.is_none() => history.unreviewed = event(outcome),
                (Some(Outcome::Skipped), Some(review)) => {
                    history.coalesced |= entry.is_coalesced() && ended >= review.began;
                }
                (Some(_), Some(_)) => break,
                // A note from after the review began belongs to a later edit.
                (None, Some(review))
                    if entry.is_over_cap() && review.began.is_none_or(|at| ended <= Some(at)) =>
                {
                    history.over_cap = entry.reason();
                    break;
                }
                _ => {}
            }
        }
        Ok(history)
    }
}
