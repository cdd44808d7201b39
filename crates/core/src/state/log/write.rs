//! Writing the review log: appending, and rotating it down to its newest lines.

use crate::fs::{Appender, Lock, Rotation, retry_while_changed};
use crate::owner::Content;
use crate::state::layout::{LOG, Make, Project};
use crate::state::transaction::{Draft, Shape, Transaction, transact};
use crate::sys::{Code, Io, Result, Stat, failed_with, require_file};

/// How many lines a rotation keeps.
pub const MAX_ENTRIES: usize = 1000;

/// What a claim on the log is called.
pub const RESOURCE: &str = "log";

/// Appends one line of JSON, and rotates the log if that takes it past `max_bytes`.
pub async fn append(project: &Project<'_>, line: &str, max_bytes: u64) {
    let (io, path) = (project.io, &project.path(LOG));
    let rotation = Rotation { max_bytes, keep_lines: MAX_ENTRIES, keep_bytes: u64::MAX };
    let mut appender = Appender { path, line, mode: 0o666, rotation, is_best_effort: true, written_to: None };
    let mut tx = Transaction::new(project, RESOURCE, Shape::File, Make::Everything);
    let mut outcome = transact!(tx, appender.append(io, &mut tx));
    if failed_with(&outcome, Code::Changed) {
        outcome = transact!(tx, appender.append(io, &mut tx));
    }
    io.log_err(outcome);
}

/// Rotates the log at `path` if it is past `max_bytes`.
pub async fn rotate(io: &Io, path: &str, max_bytes: u64) {
    io.log_err(retry_while_changed(io, || try_rotate(io, path, max_bytes)).await);
}

async fn try_rotate(io: &Io, path: &str, max_bytes: u64) -> Result<()> {
    let Some(stat) = io.lstat(path).await? else { return Ok(()) };
    require_file(stat.kind, path)?;
    if stat.size <= max_bytes {
        return Ok(());
    }
    let Some(project) = Project::containing(io, path, LOG) else {
        // A log outside any project has no claims to take.
        return rotate_under(io, &mut None, path, max_bytes).await;
    };
    let mut tx = Transaction::new(&project, RESOURCE, Shape::File, Make::BelowRoot);
    transact!(tx, rotate_under(io, &mut tx, path, max_bytes))
}

async fn rotate_under<L: Lock>(io: &Io, lock: &mut L, path: &str, max_bytes: u64) -> Result<()> {
    let rotation = Rotation { max_bytes, keep_lines: MAX_ENTRIES, keep_bytes: u64::MAX };
    match io.open_to_read(path).await? {
        Some((log, stat)) if stat.size > max_bytes => {
            rotation.apply(io, lock, path, log, None).await.map(drop)
        }
        _ => Ok(()),
    }
}

impl Lock for Transaction<'_> {
    type Draft = Draft;
    const LOST: Code = Code::Evicted;

    async fn draft(&mut self, _: &Io, path: &str, old: &Stat, content: Content<'_>) -> Result<Draft> {
        Transaction::draft(self, content, Some((path, old))).await
    }

    async fn commit(&mut self, _: &Io, path: &str, draft: Draft) -> Result<()> {
        Transaction::commit(self, draft, path).await
    }

    async fn confirm(&mut self, _: &Io) -> Result<()> {
        Transaction::confirm(self).await
    }
}
