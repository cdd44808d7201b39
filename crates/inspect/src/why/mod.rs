//! Why a file's last edit was, or was not, reviewed.

mod evidence;
mod history;
mod subject;

use codex_pair_core::format::text;
use codex_pair_core::state::layout::CONTEXT;
use codex_pair_core::state::pause::Pause;
use codex_pair_core::state::{Project, pause as sentinel};
use codex_pair_core::sys::{Io, Result, path};
use serde::Serialize;
use ts_rs::TS;

use self::evidence::Evidence;
use self::history::{Event, History};
use crate::paths::Source;
use crate::pause::{self, PauseLimits};
use crate::plugin::entry::{Entry, Outcome};
use crate::plugin::is_disabled_by;
use crate::plugin::rules::Exclusion;
use crate::running::{Progress, Run};
use crate::worktree;

const EDIT_AGAIN: &str = "Have the agent edit the file again: only its edits start a review.";

/// What only the JavaScript side can know.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// An absolute path.
    pub file: &'a str,
    /// What to call it.
    pub name: &'a str,
    /// The top folder of its project, if it has one.
    pub project: Option<&'a str>,
    /// The value of `CODEX_PAIR_DISABLED`.
    pub disabled: Option<&'a str>,
    /// What ends an automatic pause.
    pub pause_limits: PauseLimits<'a>,
}

/// The answer, and the evidence for it.
#[derive(Serialize, TS)]
pub struct Explanation {
    #[serde(flatten)]
    verdict: Verdict,
    evidence: Evidence,
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
enum FileState {
    Disabled,
    Paused,
    Running,
    Waiting,
    Unknown,
    Skipped,
    Failed,
    Changed,
    PartlyReviewed,
    Reviewed,
    Never,
}

#[derive(Serialize, TS)]
struct Verdict {
    state: FileState,
    /// One sentence.
    reason: String,
    /// What a person can do that no subcommand does.
    advice: Option<String>,
    next: Option<NextStep>,
}

/// The subcommand to run next.
#[derive(Serialize, TS)]
#[serde(tag = "on", rename_all = "camelCase")]
enum NextStep {
    Project {
        words: &'static str,
    },
    /// The file follows the words.
    File {
        words: &'static str,
    },
    OtherProject {
        words: &'static str,
        dir: String,
    },
}

impl Verdict {
    fn new(state: FileState, reason: String) -> Self {
        Self { state, reason, advice: None, next: None }
    }

    fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    fn then(self, next: NextStep) -> Self {
        Self { next: Some(next), ..self }
    }
}

/// Fails only if the log cannot be read.
pub async fn explain(io: &Io, question: Question<'_>) -> Result<Explanation> {
    let (Question { file, name, .. }, source) = (question, Source::at(io, question.file).await);
    let mut evidence = Evidence { modified: source.modified_ms, ..Evidence::default() };
    let project = question.project.map(|top| Project::new(io, top));
    let verdict = match project {
        _ if is_disabled_by(question.disabled) => {
            let reason = format!("{name} is not reviewed: CODEX_PAIR_DISABLED=1 switches the plugin off.");
            Verdict::new(FileState::Disabled, reason)
                .advise("Unset that variable, and start the agent again.")
        }
        Some(project) if io.stat(&project.path(CONTEXT)).await?.is_some() => {
            evidence = Evidence::gather(&project, file, &source).await?;
            let pause = sentinel::read(&project).await;
            if let Some(pause) = &pause {
                evidence.pause = Some(pause::times(&project, pause, question.pause_limits).await);
            }
            evidence.pause.take_if(|term| term.is_over);
            with_next_step(judge(name, &source, pause.as_ref(), &evidence), &evidence)
        }
        _ => outside_any_project(io, file, name).await,
    };
    Ok(Explanation { verdict, evidence })
}

async fn outside_any_project(io: &Io, file: &str, name: &str) -> Verdict {
    let disabled = |why: &str| Verdict::new(FileState::Disabled, format!("{name} is not reviewed: {why}."));
    let Some(missing) = worktree::missing_project(io, path::parent(file).unwrap_or(file)).await else {
        return disabled("no folder at or above it has .codex-pair/context.md")
            .advise("Create that file in the project's top folder to switch reviews on.");
    };
    let [from, to] = [&missing.main, &missing.here].map(|top| Project::new(io, top).path(CONTEXT));
    disabled(&format!("it is in a linked git worktree, and only {} has .codex-pair/context.md", missing.main))
        .advise(format!("Copy {from} to {to}, or commit it."))
        .then(NextStep::OtherProject { words: "status", dir: missing.main })
}

/// The first state that applies.
fn judge(name: &str, source: &Source, pause: Option<&Pause>, evidence: &Evidence) -> Verdict {
    if let Some(pause) = pause.filter(|_| evidence.pause.is_some()) {
        let (cause, words) = pause::cause_and_cure(pause);
        let reason = format!("Edits of {name} are not reviewed, because reviews are paused: {cause}.");
        return Verdict::new(FileState::Paused, reason).then(NextStep::Project { words });
    }
    if let Some(run) = evidence.run.as_ref().filter(|run| run.progress != Progress::Killed) {
        return running(name, source, run, evidence);
    }
    if evidence.waiting_since.is_some() {
        let reason = format!("{name} is waiting for its review, which starts once the edits have settled.");
        return Verdict::new(FileState::Waiting, reason)
            .advise("Wait. To have every edit reviewed at once, set `debounceMs: 0` in context.md.");
    }
    if let Some(record) = &evidence.not_understood {
        return not_understood(&format!("plugin's record of {name} reads `{}`", first_words(&record.text)));
    }
    let last = evidence.history.last();
    // A rule only predicts, so an entry in the log about the last edit overrides it.
    let is_logged =
        last.is_some_and(|last| last.has_text.unwrap_or_else(|| !source.changed_since(last.ended)));
    if let Some(exclusion) = evidence.exclusion.as_ref().filter(|_| !is_logged) {
        return excluded(name, exclusion);
    }
    match last {
        _ if evidence.overdue > evidence.killed => {
            let reason = format!(
                "The review of {name} is overdue: the worker that waits to start it was probably killed."
            );
            Verdict::new(FileState::Failed, reason).advise(EDIT_AGAIN)
        }
        _ if evidence.killed.is_some() => {
            let reason = format!("The last review of {name} was killed before it had an answer.");
            Verdict::new(FileState::Failed, reason).advise(EDIT_AGAIN)
        }
        Some(review) if review.outcome.is_review() => reviewed(name, source, review, &evidence.history),
        Some(event) if event.outcome == Outcome::Unknown => {
            let verdict = first_words(Entry::new(event.entry.as_json()).verdict());
            not_understood(&format!("log's last entry on {name} has the verdict {verdict}"))
        }
        Some(unreviewed) => not_reviewed(name, unreviewed, evidence),
        None if source.modified_ms.is_none() => {
            Verdict::new(FileState::Never, format!("{name} does not exist, and the log has no review of it."))
        }
        None => {
            let reason = format!("{name} has no review in the log, and no rule excludes it.");
            let advice = "If the agent did edit it, the log has dropped the entry, or the hook left none. \
                Edits by your editor or by shell commands start no review.";
            Verdict::new(FileState::Never, reason).advise(advice)
        }
    }
}

fn not_understood(what: &str) -> Verdict {
    Verdict::new(FileState::Unknown, format!("The {what}, which this command does not understand."))
        .advise("The plugin may be newer than this command. Ask the plugin itself for its status.")
}

/// The start of `text`, on one line.
fn first_words(text: &str) -> String {
    text::head(text, 200).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn running(name: &str, source: &Source, run: &Run, evidence: &Evidence) -> Verdict {
    if run.progress == Progress::Doubtful {
        let reason = format!("{name} is locked for a review, but that process does not run here.");
        return Verdict::new(FileState::Running, reason).then(NextStep::Project { words: "doctor" });
    }
    if evidence.waiting_since.is_none() && source.changed_since(Some(run.since)) {
        let reason = format!("{name} is being reviewed, but as it was before its last edit.");
        return Verdict::new(FileState::Running, reason)
            .advise("Once the review has ended, have the agent edit the file again.");
    }
    Verdict::new(FileState::Running, format!("{name} is being reviewed now."))
        .then(NextStep::File { words: "log --follow --file" })
}

fn excluded(name: &str, exclusion: &Exclusion) -> Verdict {
    let (why, advice) = match exclusion {
        Exclusion::BuiltIn { pattern } => (
            format!("its path contains `{pattern}`, one of the plugin's built-in patterns"),
            "No setting overrides these patterns, and such a skip is not logged. Only another path helps."
                .into(),
        ),
        Exclusion::Invalid { list, line, .. } => {
            let why = format!("line {line} of .codex-pair/{list} makes the hook fail");
            return Verdict::new(FileState::Failed, format!("{name} is not reviewed: {why}."))
                .then(NextStep::Project { words: "doctor" });
        }
        Exclusion::NotIncluded => (
            "no rule of .codex-pair/include matches it".to_owned(),
            "To have it reviewed, add a rule for it to .codex-pair/include.".to_owned(),
        ),
        Exclusion::Rule { list, line, rule } => (
            format!("it matches `{}` on line {line} of .codex-pair/{list}", text::head(rule, 200)),
            format!("To have it reviewed, remove or narrow that rule in .codex-pair/{list}."),
        ),
    };
    Verdict::new(FileState::Skipped, format!("{name} is skipped: {why}.")).advise(advice)
}

fn not_reviewed(name: &str, unreviewed: &Event, evidence: &Evidence) -> Verdict {
    let entry = Entry::new(unreviewed.entry.as_json());
    let reason = entry.reason().unwrap_or_default();
    let first_line = text::head(reason.trim().lines().next().unwrap_or("no reason was logged"), 200);
    let why = first_line.trim_end_matches('.');
    if unreviewed.outcome != Outcome::Skipped {
        return Verdict::new(FileState::Failed, format!("The last review of {name} failed: {why}."))
            .advise("The agent's next edit of the file tries again.")
            .then(NextStep::File { words: "log --file" });
    }
    let why = if entry.is_coalesced() { "it came while the file was under review" } else { why };
    let verdict = Verdict::new(FileState::Skipped, format!("The last edit of {name} was skipped: {why}."));
    match &evidence.exclusion {
        Some(exclusion) => Verdict { advice: excluded(name, exclusion).advice, ..verdict },
        None => verdict.advise("Nothing excludes it now, so the agent's next edit of it will be reviewed."),
    }
}

fn reviewed(name: &str, source: &Source, review: &Event, history: &History) -> Verdict {
    let changed = |how: &str| Verdict::new(FileState::Changed, format!("{name} {how}."));
    if source.modified_ms.is_none() {
        return changed("was deleted or moved after its last review");
    }
    if !review.has_text.unwrap_or_else(|| !source.changed_since(review.began)) {
        let was_during = source.changed_since(review.began) && !source.changed_since(review.ended);
        let how = if was_during {
            "was edited during its last review, which did not see that edit"
        } else {
            "has changed since its last review"
        };
        return changed(how).advise(EDIT_AGAIN);
    }
    let all = history.concerns.len();
    let found = match history.concerns.iter().filter(|concern| !concern.acknowledged).count() {
        0 if all == 0 && review.outcome == Outcome::Concerns => {
            "concerns that the log does not spell out".into()
        }
        0 if all == 0 => "no concerns".to_owned(),
        0 => "only acknowledged concerns".to_owned(),
        1 => "1 open concern".to_owned(),
        open => format!("{open} open concerns"),
    };
    if history.over_cap.is_none() {
        return Verdict::new(FileState::Reviewed, format!("{name} was reviewed as it is now, with {found}."));
    }
    let reason = format!("{name} is too large, so only a part of it was reviewed, with {found}.");
    Verdict::new(FileState::PartlyReviewed, reason)
        .advise("To have all of it reviewed, raise `maxFileBytes` in context.md, or split the file.")
}

/// Suggests a subcommand from the evidence, if the verdict has none.
fn with_next_step(verdict: Verdict, evidence: &Evidence) -> Verdict {
    if verdict.next.is_some() {
        verdict
    } else if evidence.run.as_ref().is_some_and(|run| run.progress == Progress::Killed) {
        verdict.then(NextStep::Project { words: "doctor --fix" })
    } else if !evidence.problems.is_empty() {
        verdict.then(NextStep::Project { words: "doctor" })
    } else if evidence.modified.is_some()
        && evidence.history.concerns.iter().any(|concern| !concern.acknowledged)
    {
        verdict.then(NextStep::File { words: "findings" })
    } else {
        verdict
    }
}
