//! Why is nothing being reviewed?

use codex_pair_core::format::JsonBuf;
use codex_pair_core::owner::Liveness;
use codex_pair_core::state::failures::THRESHOLD;
use codex_pair_core::state::log::Entries;
use codex_pair_core::state::pause::Pause;
use codex_pair_core::state::status::Status;
use codex_pair_core::state::{Project, status};
use codex_pair_core::sys::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::doctor::{self, Depth, Finding, Surroundings};
use crate::log::FAILED_VERDICTS;
use crate::pause::{self, Term};

/// More than a log of the default size holds.
const MAX_ENTRIES_SEARCHED: usize = 20_000;

/// The answer, and the evidence for it.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    answer: Answer,
    status: Status,
    term: Option<Term>,
    /// The findings that nothing else here tells.
    problems: Vec<Finding>,
    last: LastEntries,
    log_error: Option<String>,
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
struct LastEntries {
    review: Option<JsonBuf>,
    failure: Option<JsonBuf>,
    skip: Option<JsonBuf>,
}

/// Looks at everything but the log's damage.
pub async fn overview(project: &Project<'_>, around: Surroundings<'_>) -> Overview {
    let status = status::read(project).await;
    let term = match &status.pause {
        Some(pause) => Some(pause::term(project, pause, around.ttls).await),
        None => None,
    };
    let mut problems = doctor::examine(project, around, Depth::Glance).await;
    let has_marker = problems.iter().all(|finding| finding.kind != "no-marker");
    problems.retain(|finding| !matches!(finding.kind, "no-marker" | "paused" | "failure-count"));
    let answer = if around.backend_error.is_some() {
        Reviews::Off
            .answer("are off: CODEX_PAIR_BACKEND names a backend that cannot be loaded.", Some("doctor"))
    } else if !has_marker {
        Reviews::Off.answer("are off: .codex-pair/context.md is missing. Create it to switch them on.", None)
    } else if term.as_ref().is_some_and(|term| term.is_over) {
        Reviews::Unsure.answer("will resume with the next edit: the pause has expired.", None)
    } else {
        status.pause.as_ref().map_or_else(|| not_paused(&status, problems.len()), paused)
    };
    let mut last = LastEntries::default();
    let log_error = last.find(project).await.err().map(|error| error.to_string());
    Overview { answer, status, term, problems, last, log_error }
}

fn paused(pause: &Pause) -> Answer {
    let (cause, next) = match (pause, pause::automatic(pause)) {
        (Pause::Manual { unreadable: Some(code), .. }, _) => {
            (&*format!("the pause file cannot be read ({})", code.name()), "doctor")
        }
        (_, None) => ("someone paused them by hand", "resume"),
        (_, Some(sentinel)) if pause::is_for_quota(sentinel) => ("the provider's quota ran out", "resume"),
        (_, Some(_)) => ("too many failures in a row", "resume"),
    };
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
    async fn find(&mut self, project: &Project<'_>) -> Result<()> {
        let mut entries = Entries::open(project).await?;
        for _ in 0..MAX_ENTRIES_SEARCHED {
            let Some(entry) = entries.next().await? else { break };
            let slot = match entry.as_json().get("verdict").and_then(|verdict| verdict.string()).as_deref() {
                Some("none" | "concerns") => &mut self.review,
                Some("skipped") => &mut self.skip,
                Some(verdict) if FAILED_VERDICTS.contains(&verdict) => &mut self.failure,
                _ => continue,
            };
            slot.get_or_insert(entry);
        }
        Ok(())
    }
}
