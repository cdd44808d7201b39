//! Everything on the disk about one file's last edit.

use codex_pair_core::format::Json;
use codex_pair_core::state::{Project, inflight};
use codex_pair_core::sys::{Result, path};
use serde::Serialize;
use ts_rs::TS;

use super::history::History;
use super::subject::Subject;
use crate::doctor::{self, Finding};
use crate::paths::Source;
use crate::pause::PauseTimes;
use crate::plugin::records::{self, Debouncing, Record};
use crate::plugin::rules::{self, Exclusion};
use crate::running::{self, Progress, Run};

/// Times are epoch milliseconds.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Evidence {
    /// `None` if the file does not exist.
    pub(super) modified: Option<f64>,
    pub(super) pause: Option<PauseTimes>,
    pub(super) run: Option<Run>,
    pub(super) waiting_since: Option<f64>,
    pub(super) exclusion: Option<Exclusion>,
    pub(super) history: History,
    /// When a killed review began. Like the next two, it counts only if the log has no later outcome.
    pub(super) killed: Option<f64>,
    /// When an edit was made whose review is overdue.
    pub(super) overdue: Option<f64>,
    pub(super) not_understood: Option<Record>,
    pub(super) undelivered: bool,
    /// The mistakes in `include`, if that leaves the file out.
    pub(super) problems: Vec<Finding>,
}

impl Evidence {
    pub(super) async fn gather(project: &Project<'_>, file: &str, source: &Source) -> Result<Self> {
        let mut subject = Subject::new(project, file, source).await;
        // Read in the order in which an edit moves through them, so that one which moves meanwhile is not missed.
        let mut debouncing = records::debouncing(project).await;
        let runs = running::list(project, &inflight::list(project).await).await;
        let history = History::read(project, &mut subject).await?;

        let mut evidence = Self { modified: source.modified_ms, history, ..Self::default() };
        running::reconcile(&mut debouncing.edits, &runs);
        evidence.add_edits(debouncing, &mut subject).await;
        for run in runs {
            if subject.owns(run.file.as_deref(), &run.lock_name).await {
                evidence.run = Some(run);
            }
        }
        evidence.killed = evidence.last_kill(project, &mut subject).await;
        for verdict in records::undelivered(project).await {
            evidence.undelivered |= subject.is(&verdict.file).await;
        }
        // Rules see the path below the project, however the two were spelled to us.
        let inside = path::join(project.top(), &subject.sources.relative(source));
        evidence.exclusion =
            rules::exclusion(project, if file.starts_with(project.top()) { file } else { &inside }).await;
        if matches!(evidence.exclusion, Some(Exclusion::NotIncluded)) {
            evidence.problems = doctor::bad_patterns(project, rules::INCLUDE).await;
        }
        Ok(evidence)
    }

    async fn add_edits(&mut self, debouncing: Debouncing, subject: &mut Subject<'_>) {
        for edit in debouncing.edits {
            if !subject.is(&edit.burst.file).await {
                continue;
            }
            if !edit.is_overdue {
                self.waiting_since = Some(edit.burst.since);
            } else if self.is_after_the_log(edit.made) {
                self.overdue = Some(edit.made);
            }
        }
        for record in debouncing.not_understood {
            if self.is_after_the_log(record.written)
                && subject.owns(record.file().as_deref(), record.lock_name()).await
            {
                self.not_understood = Some(record);
            }
        }
    }

    /// A kill shows as a dead lock, as a marker of any age, or as our record of having removed one of those.
    async fn last_kill(&self, project: &Project<'_>, subject: &mut Subject<'_>) -> Option<f64> {
        let mut starts = match &self.run {
            Some(run) if run.progress == Progress::Killed => vec![run.since],
            Some(_) => return None,
            None => Vec::new(),
        };
        for marker in records::reviewing(project).await {
            if project.io.now() as f64 - marker.since >= records::START_UP_MS
                && subject.is(&marker.file).await
            {
                starts.push(marker.since);
            }
        }
        for record in records::killed(project).await {
            if subject.owns(record.file().as_deref(), record.lock_name()).await {
                starts.extend(record.get("since").and_then(Json::number));
            }
        }
        starts.into_iter().filter(|&since| self.is_after_the_log(since)).reduce(f64::max)
    }

    fn is_after_the_log(&self, time: f64) -> bool {
        self.history.last().is_none_or(|last| last.ended < Some(time))
    }
}
