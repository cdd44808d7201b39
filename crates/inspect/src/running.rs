//! The reviews that run or were killed, from our locks and the plugin's markers together.

use codex_pair_core::owner::{Liveness, is_gone};
use codex_pair_core::state::Project;
use codex_pair_core::state::inflight::Lock;
use codex_pair_core::sys::{Io, path};
use serde::Serialize;
use ts_rs::TS;

use crate::plugin::records::Edit;
use crate::plugin::{gate, records};

/// The plugin's shortest TTL, which we assume for a lock that records none.
const LEAST_TTL_MS: f64 = 660_000.0;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Progress {
    Running,
    /// No such process runs here, but it may elsewhere.
    Doubtful,
    Killed,
}

/// A review that has not ended in the log.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) file: Option<String>,
    /// Of the process that reviews. A lock that was handed on does not say which that is.
    pid: Option<u32>,
    /// In epoch milliseconds.
    pub(crate) since: f64,
    pub(crate) progress: Progress,
    has_lock: bool,
    #[serde(skip)]
    pub(crate) lock_name: String,
}

pub(crate) async fn list(project: &Project<'_>, locks: &[Lock]) -> Vec<Run> {
    let (io, now) = (project.io, project.io.now() as f64);
    let (mut runs, mut markers) = (Vec::new(), records::reviewing(project).await);
    for lock in locks {
        let lock_name = path::name(&lock.lock_path).to_owned();
        let marker =
            markers.iter().position(|marker| marker.lock_name == lock_name).map(|at| markers.remove(at));
        // The reference module's lock does not name its file.
        let file = lock.file.as_ref().and_then(|file| file.as_json().string()).or(marker.map(|it| it.file));
        let progress = match bare_pid(lock) {
            Some(pid) if !is_gone(io, pid).await => Progress::Running,
            _ if is_abandoned(lock, io) => Progress::Killed,
            Some(_) => Progress::Doubtful,
            None => Progress::Running,
        };
        let since = now - lock.age_ms as f64;
        let pid = lock.pid.filter(|_| !lock.is_handed_on());
        runs.push(Run { file, pid, since, progress, has_lock: true, lock_name });
    }
    for records::Activity { file, since, lock_name } in markers {
        if now - since < gate::WAITS_FOR_REVIEW_MS {
            let progress =
                if now - since < records::START_UP_MS { Progress::Running } else { Progress::Killed };
            runs.push(Run { file: Some(file), pid: None, since, progress, has_lock: false, lock_name });
        }
    }
    runs
}

/// Corrects `edits` for the reviews that run. A newer worker leaves its record as it is until its review has
/// ended, and waits for as long as another review holds the lock.
pub(crate) fn reconcile(edits: &mut Vec<Edit>, runs: &[Run]) {
    edits.retain_mut(|edit| {
        let run =
            runs.iter().find(|run| run.lock_name == edit.burst.lock_name && run.progress != Progress::Killed);
        edit.is_overdue &= run.is_none();
        run.is_none_or(|run| run.since < edit.made)
    });
}

/// The pid in a lock of the reference module, which holds nothing else. It may be from another machine or container.
pub(crate) fn bare_pid(lock: &Lock) -> Option<u32> {
    lock.pid.filter(|_| lock.ttl_ms.is_none() && !lock.is_handed_on() && lock.holder == Liveness::Unknown)
}

/// Whether a lock's holder is dead, or is unknown and past its TTL.
pub(crate) fn is_abandoned(lock: &Lock, _: &Io) -> bool {
    match lock.holder {
        Liveness::Dead => true,
        Liveness::Alive => false,
        Liveness::Unknown => lock.age_ms as f64 > lock.ttl_ms.unwrap_or(LEAST_TTL_MS),
    }
}
