//! What stops reviews although no file is damaged: no `context.md`, a pause, the failure count, a lock.

use codex_pair_core::format::{Json, text};
use codex_pair_core::owner::{Liveness, is_gone};
use codex_pair_core::state::inflight::Lock;
use codex_pair_core::state::layout::{CONTEXT, FAILURES, INFLIGHT, Make, PAUSED};
use codex_pair_core::state::pause::Pause;
use codex_pair_core::state::{Project, failures, inflight, pause};
use codex_pair_core::sys::{Io, Kind, path};

use super::finding::{Finding, Fix};
use super::markers::{self, LockAge};
use crate::pause::{PauseLimits, is_for_quota, times};
use crate::plugin::gate;
use crate::running::{bare_pid, is_abandoned};

/// The TTL that we assume for a live lock which records none. It is far more than the plugin allows by default.
const GENEROUS_TTL_MS: f64 = 3_600_000.0;

pub(super) async fn examine(project: &Project<'_>, limits: PauseLimits<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let marker = project.path(CONTEXT);
    if matches!(project.io.stat(&marker).await, Ok(None)) {
        let cause = "It is missing, so the plugin is switched off in this project.";
        findings.push(Finding::new("no-marker", Some(&marker), cause, "Create it."));
    }
    match pause::read(project).await {
        Some(pause) if times(project, &pause, limits).await.is_over => {}
        Some(pause) => findings.push(paused(project, &pause).await),
        None => findings.extend(count_left_behind(project).await),
    }
    // Locks behind a link are not ours to judge, and the link is a finding of its own.
    let is_real_folder = project.folder(INFLIGHT, Make::Nothing).await.is_ok();
    let mut locks = Vec::new();
    for lock in inflight::list(project).await {
        let finding = if is_real_folder { examine_lock(project.io, &lock).await } else { None };
        // Removing a dead lock also removes an older marker, but not a newer one.
        let is_dead = finding.as_ref().is_some_and(|finding| finding.fixable);
        let from_age_ms = if is_dead { lock.age_ms as f64 } else { 0.0 };
        locks.push(LockAge { lock_name: path::name(&lock.lock_path).to_owned(), from_age_ms });
        findings.extend(finding);
    }
    findings.append(&mut markers::examine(project, &locks).await);
    findings
}

async fn paused(project: &Project<'_>, pause: &Pause) -> Finding {
    let sentinel = project.path(PAUSED);
    if matches!(project.io.lstat(&sentinel).await, Ok(Some(stat)) if stat.kind == Kind::Folder) {
        let cause = "It is a folder, which counts as a manual pause.";
        return Finding::new(
            "paused",
            Some(&sentinel),
            cause,
            "Remove it, if the pause is no longer wanted.",
        );
    }
    let (cause, cure) = match pause {
        Pause::Automatic(_) if pause.is_by_hand() => {
            let cause = "Someone has added `manual` to an automatic pause, so it never expires.";
            (cause.to_owned(), "Resume, if the pause is no longer wanted.")
        }
        Pause::Automatic(json) => {
            let why = if is_for_quota(json.as_json()) {
                "the provider's quota ran out"
            } else {
                "of too many failures in a row"
            };
            let reason = json.as_json().get("reason").and_then(Json::string).unwrap_or_default();
            let cause = format!("Reviews are paused, because {why}: {}", text::head(&reason, 200));
            (cause, "Wait until the pause expires, or resume now.")
        }
        Pause::Manual { unreadable: Some(code), .. } => {
            let cause = format!("It cannot be read ({}), which counts as a manual pause.", code.name());
            (cause, "Make it readable, or resume.")
        }
        Pause::Manual { .. } => {
            let is_blank =
                matches!(text::read(project.io, &sentinel).await, Ok(Some(text)) if text.trim().is_empty());
            let cause = if is_blank {
                "Reviews were paused by hand, and a manual pause never expires."
            } else {
                "It holds a note or a damaged automatic pause. That counts as a manual pause, which never expires."
            };
            (cause.to_owned(), "Resume, if the pause is no longer wanted.")
        }
    };
    Finding::new("paused", Some(&sentinel), &cause, cure).by_running("resume")
}

/// A count at the threshold, which stays when someone ends a pause by deleting only the sentinel.
pub(super) async fn count_left_behind(project: &Project<'_>) -> Option<Finding> {
    let count = failures::count(project).await;
    (count >= failures::THRESHOLD && !pause::is_paused(project).await).then(|| {
        let cause = format!(
            "The failure count is still {count} although the pause is gone, so one more failure will pause reviews."
        );
        Finding::fixable("failure-count", &project.path(FAILURES), &cause, Fix::ClearFailures)
    })
}

async fn examine_lock(io: &Io, lock: &Lock) -> Option<Finding> {
    if !gate::is_hash(path::name(&lock.lock_path)) {
        return Some(Finding::foreign(&lock.lock_path, "a lock"));
    }
    let file = lock.file.as_ref().and_then(|file| file.as_json().string());
    let pid =
        lock.pid.filter(|_| !lock.is_handed_on()).map_or_else(|| "unknown".to_owned(), |pid| pid.to_string());
    let review = format!("The review of {} (pid {pid})", file.as_deref().unwrap_or("a file"));
    let minutes = lock.age_ms / 60_000;
    let dead = |cause: String| Finding::fixable("dead-lock", &lock.lock_path, &cause, Fix::FreeLock);
    let doubtful = |cause: String, cure| Finding::new("doubtful-lock", Some(&lock.lock_path), &cause, cure);

    let holder_runs = match bare_pid(lock) {
        Some(pid) => !is_gone(io, pid).await,
        None => lock.holder == Liveness::Alive,
    };
    if lock.holder == Liveness::Dead {
        Some(dead(format!("{review} was killed and left its lock, so the stop gate waits for it.")))
    } else if holder_runs {
        (lock.age_ms as f64 > lock.ttl_ms.unwrap_or(GENEROUS_TTL_MS)).then(|| {
            let cause = format!("{review} has held its lock for {minutes} min, which is past its time.");
            doubtful(cause, "End that process if it hangs. The next edit of the file takes the lock over.")
        })
    } else if is_abandoned(lock, io) {
        Some(dead(format!("{review} was killed, or ran out of time: its lock is {minutes} min old.")))
    } else {
        bare_pid(lock).map(|_| {
            let cause = format!("{review} was probably killed: no such process runs here.");
            doubtful(cause, "Delete the lock, unless the review runs in a container or on another machine.")
        })
    }
}
