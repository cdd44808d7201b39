//! `appendLine`: adding a line under the public lock, to a file that may have a cap on its size.

use super::atomic::{Replacement, WriteOptions};
use super::line_file::{Appender, Lock, Rotation};
use crate::lock::{self, Fence};
use crate::owner::Content;
use crate::sys::{Code, Error, Io, Result, Stat, failed_with, require_file};

const MAX_EVICTIONS: u32 = 10;

/// How to append.
#[derive(Clone, Copy, Debug, Default)]
pub struct AppendOptions {
    /// Past this size the file is first cut down to its newest half.
    pub max_bytes: Option<u64>,
    /// The permission bits of a new file, less the umask.
    pub mode: Option<u32>,
    /// Append without the lock where it cannot be had.
    pub fail_open: bool,
}

/// Adds `line` and its newline, under the lock on `path`.
pub async fn append_line(
    io: &Io,
    path: &str,
    line: &str,
    options: AppendOptions,
    lock: &lock::Options,
) -> Result<()> {
    let line = line.strip_suffix('\n').unwrap_or(line);
    if line.contains('\n') {
        return Err(Error::new(Code::BadArgument, "line must be one line, but has a newline inside"));
    }
    if let Some(stat) = io.lstat(path).await? {
        require_file(stat.kind, path)?;
    }
    let (max_bytes, mode) = (options.max_bytes.unwrap_or(u64::MAX), options.mode.unwrap_or(0o666));
    let keep_bytes = max_bytes.saturating_sub(line.len() as u64 + 1).min(max_bytes / 2);
    let rotation = Rotation { max_bytes, keep_lines: usize::MAX, keep_bytes };
    let mut appender = Appender { path, line, mode, rotation, is_best_effort: false, written_to: None };
    for _ in 0..MAX_EVICTIONS {
        let guard = match lock::acquire(io, path, lock).await {
            Ok(guard) => guard,
            Err(error) if options.fail_open && error.code() != Code::Aborted => {
                io.log(&error);
                return appender.append_unlocked(io).await;
            }
            Err(error) => return Err(error),
        };
        let outcome = appender.append(io, &mut guard.claim().map(Fence)).await;
        io.log_err(guard.release(io).await);
        if !failed_with(&outcome, Code::Compromised) && !failed_with(&outcome, Code::Changed) {
            return outcome;
        }
    }
    Err(Error::new(Code::Compromised, "the lock was lost again and again").at(path))
}

/// A lease, or `None` where nobody can be evicted.
impl<'a> Lock for Option<Fence<'a>> {
    type Draft = Replacement<'a>;
    const LOST: Code = Code::Compromised;

    async fn draft(&mut self, io: &Io, path: &str, old: &Stat, content: Content<'_>) -> Result<Self::Draft> {
        let options = WriteOptions { fence: *self, ..WriteOptions::UNFLUSHED };
        Replacement::write(io, path, Some(*old), content, options).await
    }

    async fn commit(&mut self, io: &Io, path: &str, draft: Self::Draft) -> Result<()> {
        draft.persist(io, path).await
    }

    async fn confirm(&mut self, io: &Io) -> Result<()> {
        if let Some(fence) = self { fence.check(io).await } else { Ok(()) }
    }
}
