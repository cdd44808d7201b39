//! Why is nothing being reviewed?

use codex_pair_core::format::JsonBuf;
use codex_pair_core::owner::Liveness;
use codex_pair_core::state::failures::THRESHOLD;
use codex_pair_core::state::log::Entries;
use codex_pair_core::state::pause::Pause;
use codex_pair_core::state::status::Status;
use codex_pair_core::state::{Project, inflight, status};
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::doctor::{self, Depth, Environment, Finding};
use crate::findings::{Collector, Concern, Findings};
use crate::pause::{self, PauseTimes};
use crate::plugin::entry::{Entry, Outcome};
use crate::plugin::records::{self, Activity};
use crate::plugin::{context, gate, is_disabled_by};
use crate::running::{self, Run};

/// More than a log of the default size holds.
const MAX_ENTRIES_SEARCHED: usize = 20_000;

/// The answer, and the evidence for it.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    answer: Answer,
    status: Status,
    disabled: bool,
    /// Whether the stop gate is on.
    gate: bool,
    term: Option<PauseTimes>,
    waiting: Vec<Activity>,
    running: Vec<Run>,
    undelivered: Vec<Activity>,
    /// In nested projects too.
    open_high: Vec<Concern>,
    nested: Vec<NestedProject>,
    /// The paths of the plugin's records that we cannot read.
    not_understood: Vec<String>,
    /// What `open_high` may lack, as sentences.
    gaps: Vec<String>,
    /// Those of `doctor`'s findings that no other field reports.
    problems: Vec<Finding>,
    last: LastEntries,
    log_error: Option<String>,
}

/// What the stop gate may block on in a project inside this one, besides its findings.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct NestedProject {
    project: String,
    gate: bool,
    /// How many edits wait, and how many reviews run or were killed.
    unfinished: usize,
}

impl NestedProject {
    async fn read(project: &Project<'_>) -> Self {
        let mut edits = records::debouncing(project).await.edits;
        let runs = running::list(project, &inflight::list(project).await).await;
        running::reconcile(&mut edits, &runs);
        edits.retain(|edit| {
            !edit.is_overdue || project.io.now() as f64 - edit.made <= gate::WAITS_FOR_EDIT_MS
        });
        let gate = context::is_gate_on(project).await;
        Self { project: project.top().to_owned(), gate, unfinished: edits.len() + runs.len() }
    }
}

#[derive(Serialize, TS)]
struct Answer {
    reviews: Reviews,
    headline: String,
    /// The subcommand to run next.
    next: Option<&'static str>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
enum Reviews {
    On,
    Unsure,
    Off,
}

impl Reviews {
    fn answer(self, predicate: &str, next: Option<&'static str>) -> Answer {
        Answer { reviews: self, headline: format!("Reviews {predicate}"), next }
    }
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct LastEntries {
    review: Option<JsonBuf>,
    /// Whether its file differs from what it saw.
    review_is_outdated: bool,
    failure: Option<JsonBuf>,
    skip: Option<JsonBuf>,
}

/// Looks at everything but the log's damage.
pub async fn overview(project: &Project<'_>, env: Environment<'_>) -> Overview {
    // Read in the order in which an edit moves through them, so that one which moves meanwhile is not missed.
    let mut debouncing = records::debouncing(project).await;
    let status = status::read(project).await;
    let running = running::list(project, &status.inflight).await;
    running::reconcile(&mut debouncing.edits, &running);
    // An overdue edit is one of the problems.
    let waiting =
        debouncing.edits.into_iter().filter(|edit| !edit.is_overdue).map(|edit| edit.burst).collect();
    let not_understood = debouncing.not_understood.into_iter().map(|record| record.path).collect();
    let term = match &status.pause {
        Some(pause) => Some(pause::times(project, pause, env.pause_limits).await),
        None => None,
    };
    let mut problems = doctor::examine(project, env, Depth::Quick).await;
    let has_marker = problems.iter().all(|finding| finding.kind != "no-marker");
    problems.retain(|finding| !matches!(finding.kind, "disabled" | "no-marker" | "paused" | "failure-count"));
    let disabled = is_disabled_by(env.disabled);
    let mut answer = if disabled {
        Reviews::Off
            .answer("are off: CODEX_PAIR_DISABLED=1 is set. Unset it, and start the agent again.", None)
    } else if env.backend_error.is_some() {
        Reviews::Off
            .answer("are off: CODEX_PAIR_BACKEND names a backend that cannot be loaded.", Some("doctor"))
    } else if !has_marker {
        Reviews::Off.answer("are off: .codex-pair/context.md is missing. Create it to switch them on.", None)
    } else if let Some(term) = term.as_ref().filter(|term| term.is_over) {
        let why = if term.was_updated { "the plugin was updated" } else { "the pause has expired" };
        Reviews::Unsure.answer(&format!("will resume with the next edit: {why}."), None)
    } else {
        status.pause.as_ref().map_or_else(|| not_paused(&status, problems.len()), paused)
    };
    let mut last = LastEntries::default();
    let (mut findings, log_error) = match last.find(project).await {
        Ok(findings) => (findings, None),
        Err(error) => (Findings::default(), Some(error.to_string())),
    };
    let mut nested = Vec::new();
    for top in findings.add_nested(project).await {
        nested.push(NestedProject::read(&Project::new(project.io, &top)).await);
    }
    let open_high: Vec<_> = findings.concerns.into_iter().filter(Concern::is_open_high).collect();
    answer.next = answer.next.or((!open_high.is_empty()).then_some("findings"));
    let (gate, undelivered) = (context::is_gate_on(project).await, records::undelivered(project).await);
    Overview {
        answer,
        status,
        disabled,
        gate,
        term,
        waiting,
        running,
        undelivered,
        open_high,
        nested,
        not_understood,
        gaps: findings.gaps,
        problems,
        last,
        log_error,
    }
}

fn paused(pause: &Pause) -> Answer {
    let (cause, next) = pause::cause_and_cure(pause);
    Reviews::Off.answer(&format!("are paused: {cause}."), Some(next))
}

fn not_paused(status: &Status, problems: usize) -> Answer {
    let (doubt, next) = if status.inflight.iter().any(|lock| lock.holder == Liveness::Dead) {
        ("are on, but a killed review has left its lock behind.".into(), "doctor --fix")
    } else if status.failures >= THRESHOLD - 1 {
        let next = if status.failures >= THRESHOLD { "resume" } else { "log" };
        ("are on, but one more failure will pause them.".into(), next)
    } else if problems > 0 {
        let plural = if problems == 1 { "" } else { "s" };
        (format!("are not paused, but doctor finds {problems} problem{plural}."), "doctor")
    } else {
        return Reviews::On.answer("are on.", None);
    };
    Reviews::Unsure.answer(&doubt, Some(next))
}

impl LastEntries {
    /// Gives the findings too, so that the log is read once.
    async fn find(&mut self, project: &Project<'_>) -> Result<Findings> {
        let (mut log, mut collector) = (Entries::open(project).await?, Collector::new(project).await);
        for _ in 0..MAX_ENTRIES_SEARCHED {
            let Some(json) = log.next().await? else { break };
            let entry = Entry::new(json.as_json());
            collector.offer(&entry).await;
            let slot = match entry.outcome() {
                Some(Outcome::Clean | Outcome::Concerns) if self.review.is_none() => {
                    if let Some((_, source)) = collector.file_of(&entry).await {
                        self.review_is_outdated = collector.sources.is_outdated(&entry, &source).await;
                    }
                    &mut self.review
                }
                Some(Outcome::Skipped) => &mut self.skip,
                Some(Outcome::Failed(_)) => &mut self.failure,
                _ => continue,
            };
            slot.get_or_insert(json);
        }
        Ok(collector.finish(log.damaged_lines))
    }
}
