//! Writing the review log: appending, and rotating it down to its newest lines.
//!
//! An append cannot be fenced, so an appender asks afterwards whether it still had its claim. If it
//! was evicted, a rotation may have missed its line: it takes a new claim, and appends again unless
//! the log is still the file that it wrote to. Such a line may appear twice, but it is never lost.

use crate::format::{Backwards, Encoding, Ending, Kept, lines};
use crate::fs;
use crate::owner::Content;
use crate::state::layout::{LOG, Make, Project};
use crate::state::transaction::{Draft, Shape, Transaction, transact};
use crate::sys::{Access, Code, File, Io, Result, Stat, failed_with, require_file};

/// How many lines a rotation keeps.
pub const MAX_ENTRIES: usize = 1000;

/// What a claim on the log is called.
pub const RESOURCE: &str = "log";

/// Appends one line of JSON, and rotates the log if that takes it past `max_bytes`.
pub async fn append(project: &Project<'_>, line: &str, max_bytes: u64) {
    let mut appender =
        Appender { io: project.io, path: project.path(LOG), line, max_bytes, written_to: None };
    let mut tx = Transaction::new(project, RESOURCE, Shape::File, Make::Everything);
    project.io.log_err(transact!(tx, appender.step(&mut tx)));
}

struct Appender<'a> {
    io: &'a Io,
    path: String,
    line: &'a str,
    max_bytes: u64,
    /// The file that has the line. It stays open between tries.
    written_to: Option<File>,
}

impl Appender<'_> {
    async fn step(&mut self, tx: &mut Transaction<'_>) -> Result<()> {
        if !self.is_written().await?
            && let Some((log, stat, ending)) = self.open_or_convert(tx).await?
        {
            let rotated = self.write_and_rotate(tx, log, stat, ending).await?;
            // An eviction shows again in `confirm`.
            if !failed_with(&rotated, Code::Evicted) {
                self.io.log_err(rotated);
            }
        }
        tx.confirm().await
    }

    /// Whether an earlier try wrote to the file that is still the log.
    async fn is_written(&mut self) -> Result<bool> {
        let Some(earlier) = self.written_to.take() else { return Ok(false) };
        let is_same = earlier.is_at(self.io, &self.path).await?;
        self.written_to = is_same.then_some(earlier);
        Ok(is_same)
    }

    /// The log to append to, or `None` if it was UTF-16 and has been rewritten with the line.
    async fn open_or_convert(&self, tx: &mut Transaction<'_>) -> Result<Option<(File, Stat, Ending)>> {
        let (io, path) = (self.io, &self.path);
        let (log, stat) = io.open_regular(path, Access::Append, 0o666).await?;
        let ending = lines::ending(io, &log, stat.size).await?;
        if ending != Ending::Wide {
            return Ok(Some((log, stat, ending)));
        }
        let draft = convert(io, tx, &log, path, Some(self.line)).await;
        drop(log);
        match commit(tx, draft, path).await {
            // A log that cannot be converted still gets its line.
            Err(error) if error.code() != Code::Evicted => io.log(&error),
            outcome => return outcome.map(|()| None),
        }
        io.open_regular(path, Access::Append, 0o666).await.map(|(log, stat)| Some((log, stat, ending)))
    }

    /// Fails if the line was not written, and else tells how the rotation went.
    async fn write_and_rotate(
        &mut self,
        tx: &mut Transaction<'_>,
        log: File,
        stat: Stat,
        ending: Ending,
    ) -> Result<Result<()>> {
        let (io, path) = (self.io, &self.path);
        let (added, in_one_piece) = lines::append(io, &log, ending, self.line).await?;
        let draft =
            if stat.size + added > self.max_bytes { trim(io, tx, &log, path).await } else { Ok(None) };
        let rotates = matches!(draft, Ok(Some(_)));
        let in_the_way = rotates && io.is_windows();
        if rotates && !in_the_way {
            log.allow_late_close();
        }
        // Between the pieces of a short write, whoever evicted us may have written their own line.
        self.written_to = (in_one_piece && !in_the_way).then_some(log);
        Ok(commit(tx, draft, path).await)
    }
}

/// Rotates the log at `path` if it is past `max_bytes`.
pub async fn rotate(io: &Io, path: &str, max_bytes: u64) {
    io.log_err(try_rotate(io, path, max_bytes).await);
}

async fn try_rotate(io: &Io, path: &str, max_bytes: u64) -> Result<()> {
    let Some(stat) = io.lstat(path).await? else { return Ok(()) };
    require_file(stat.kind, path)?;
    if stat.size <= max_bytes {
        return Ok(());
    }
    let Some(project) = Project::containing(io, path, LOG) else { return rotate_elsewhere(io, path).await };
    let mut tx = Transaction::new(&project, RESOURCE, Shape::File, Make::BelowRoot);
    transact!(tx, async {
        let draft = match io.open_to_read(path).await? {
            Some((log, stat)) if stat.size > max_bytes => trim(io, &mut tx, &log, path).await,
            _ => Ok(None),
        };
        commit(&mut tx, draft, path).await
    })
}

/// A log outside any project has no claims to take, and no appender of ours.
async fn rotate_elsewhere(io: &Io, path: &str) -> Result<()> {
    let Some((log, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    match newest(io, &log, &stat).await? {
        Some(kept) => fs::keep_lines(io, path, log, &stat, &kept, None).await,
        None => Ok(()),
    }
}

async fn commit(tx: &mut Transaction<'_>, draft: Result<Option<Draft>>, path: &str) -> Result<()> {
    let Some(draft) = draft? else { return Ok(()) };
    tx.commit(draft, path).await
}

async fn trim(io: &Io, tx: &mut Transaction<'_>, log: &File, path: &str) -> Result<Option<Draft>> {
    if lines::encoding_of(io, log).await? != Encoding::Utf8 {
        return convert(io, tx, log, path, None).await;
    }
    // The size is taken as late as can be: a writer that takes no claim may have added to the file.
    let stat = log.stat(io).await?;
    let Some(kept) = newest(io, log, &stat).await? else { return Ok(None) };
    tx.draft(Content::Lines(&kept, log), Some((path, &stat))).await.map(Some)
}

/// The lines that a rotation keeps, or `None` if that is all of them.
async fn newest(io: &Io, log: &File, stat: &Stat) -> Result<Option<Kept>> {
    let (mut lines, mut kept) = (Backwards::new(stat.size), Kept::default());
    for _ in 0..MAX_ENTRIES {
        let Some(line) = lines.next(io, log).await? else { return Ok(None) };
        kept.prepend(line);
    }
    Ok(lines.next(io, log).await?.map(|_| kept))
}

/// Rewrites a log that someone saved as UTF-16, so that every reader can read what follows.
async fn convert(
    io: &Io,
    tx: &mut Transaction<'_>,
    log: &File,
    path: &str,
    line: Option<&str>,
) -> Result<Option<Draft>> {
    let stat = log.stat(io).await?;
    let mut bytes = lines::read_wide(io, log, stat.size, path).await?;
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    if let Some(line) = line {
        bytes.extend_from_slice(line.as_bytes());
        bytes.push(b'\n');
    }
    tx.draft(Content::Bytes(&bytes), Some((path, &stat))).await.map(Some)
}
