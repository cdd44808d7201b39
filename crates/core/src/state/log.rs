//! Writing the review log: appending, and rotating it down to its newest lines.
//!
//! An append cannot be fenced, so an appender asks afterwards whether it still had its claim. If it
//! was evicted, a rotation may have missed its line: it takes a new claim, and appends again unless
//! the log is still the file that it wrote to. Such a line may appear twice, but it is never lost.

use super::Project;
use super::layout::{LOG, Make};
use crate::claim::{Claim, Shape, under_claim};
use crate::error::failed_with;
use crate::file::require_file;
use crate::host::{Access, Stat};
use crate::lines::{self, Backwards, Ending, Kept};
use crate::staged::Staged;
use crate::text::Encoding;
use crate::{Code, File, Io, Result, fs};

/// How many lines a rotation keeps.
pub(super) const MAX_ENTRIES: usize = 1000;

pub(super) const RESOURCE: &str = "log";

/// The log's successor, and how writing it went. Committing it is a step of its own, because Windows
/// replaces no file that is open.
type Rewrite = (Staged, Result<()>);

/// Appends one line of JSON, and rotates the log if that takes it past `max_bytes`.
pub async fn append(project: &Project<'_>, line: &str, max_bytes: u64) {
    let (io, path) = (project.io, project.path(LOG));
    // Stays open from one try to the next, or its inode number could go to another file.
    let mut holds_line: Option<File> = None;
    let mut claim = Claim::new(project, RESOURCE, Shape::File, Make::Everything);
    let outcome = under_claim!(claim, async {
        if let Some(earlier) = holds_line.take()
            && is_at(io, &earlier, &path).await?
        {
            holds_line = Some(earlier);
            return claim.confirm().await;
        }
        let open = || io.open_regular(&path, Access::Append, 0o666);
        let (mut log, mut stat) = open().await?;
        let ending = lines::ending(io, &log, stat.size).await?;
        if ending == Ending::Wide {
            let rewrite = convert(io, &mut claim, &log, &stat, &path, Some(line)).await;
            drop(log);
            let outcome = commit(&mut claim, rewrite, &path).await;
            // A log that cannot be converted still gets its line.
            if failed_with(&outcome, Code::Evicted) || io.hide(outcome.clone()).is_some() {
                return outcome;
            }
            (log, stat) = open().await?;
        }
        let (added, in_one_piece) = lines::append(io, &log, ending, line).await?;
        stat.size += added;
        let rewrite =
            if stat.size > max_bytes { trim(io, &mut claim, &log, &stat, &path).await } else { Ok(None) };
        let rotates = matches!(rewrite, Ok(Some(_)));
        let in_the_way = rotates && io.session.windows;
        if rotates && !in_the_way {
            log.allow_late_close();
        }
        // Between the pieces of a short write, whoever evicted us may have written their own line.
        holds_line = (in_one_piece && !in_the_way).then_some(log);
        let outcome = commit(&mut claim, rewrite, &path).await;
        // An eviction shows again in `confirm`.
        if !failed_with(&outcome, Code::Evicted) {
            io.hide(outcome);
        }
        claim.confirm().await
    });
    io.hide(outcome);
}

async fn is_at(io: &Io, file: &File, path: &str) -> Result<bool> {
    let open = file.stat(io).await?;
    Ok(io.lstat(path).await?.is_some_and(|named| (named.inode, named.size) == (open.inode, open.size)))
}

/// Rotates the log at `path` if it is past `max_bytes`.
pub async fn rotate(io: &Io, path: &str, max_bytes: u64) {
    io.hide(try_rotate(io, path, max_bytes).await);
}

async fn try_rotate(io: &Io, path: &str, max_bytes: u64) -> Result<()> {
    let Some(stat) = io.lstat(path).await? else { return Ok(()) };
    require_file(stat.kind, path)?;
    if stat.size <= max_bytes {
        return Ok(());
    }
    let Some(project) = Project::containing(io, path, LOG) else { return rotate_elsewhere(io, path).await };
    let mut claim = Claim::new(&project, RESOURCE, Shape::File, Make::BelowRoot);
    under_claim!(claim, async {
        let rewrite = match io.open_to_read(path).await? {
            Some((log, stat)) if stat.size > max_bytes => trim(io, &mut claim, &log, &stat, path).await,
            _ => Ok(None),
        };
        commit(&mut claim, rewrite, path).await
    })
}

/// A log outside any project has no claims to take, and no appender of ours.
async fn rotate_elsewhere(io: &Io, path: &str) -> Result<()> {
    let Some((log, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    match newest(io, &log).await? {
        Some(kept) => fs::keep_lines(io, path, log, &stat, &kept).await,
        None => Ok(()),
    }
}

async fn commit(claim: &mut Claim<'_>, rewrite: Result<Option<Rewrite>>, path: &str) -> Result<()> {
    let Some((draft, written)) = rewrite? else { return Ok(()) };
    claim.commit(draft, written, path).await
}

async fn trim(
    io: &Io,
    claim: &mut Claim<'_>,
    log: &File,
    stat: &Stat,
    path: &str,
) -> Result<Option<Rewrite>> {
    if lines::encoding(io, log).await? != Encoding::Utf8 {
        return convert(io, claim, log, &log.stat(io).await?, path, None).await;
    }
    let Some(kept) = newest(io, log).await? else { return Ok(None) };
    let draft = claim.draft().await?;
    let written = async {
        draft.file.take_after(io, stat).await?;
        kept.copy(io, log, &draft.file).await
    };
    let written = written.await;
    Ok(Some((draft, written)))
}

/// The lines that a rotation keeps, or `None` if that is all of them.
async fn newest(io: &Io, log: &File) -> Result<Option<Kept>> {
    // The size is taken as late as can be: a writer that takes no claim may have added to the file.
    let mut lines = Backwards::new(log, log.stat(io).await?.size);
    let mut kept = Kept::default();
    for _ in 0..MAX_ENTRIES {
        let Some(line) = lines.next(io).await? else { return Ok(None) };
        kept.prepend(line);
    }
    Ok(lines.next(io).await?.map(|_| kept))
}

/// Rewrites a log that someone saved as UTF-16, so that every reader can read what follows.
async fn convert(
    io: &Io,
    claim: &mut Claim<'_>,
    log: &File,
    stat: &Stat,
    path: &str,
    line: Option<&str>,
) -> Result<Option<Rewrite>> {
    let mut bytes = lines::read_wide(io, log, stat, path).await?;
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    if let Some(line) = line {
        bytes.extend_from_slice(line.as_bytes());
        bytes.push(b'\n');
    }
    let draft = claim.draft().await?;
    let written = async {
        draft.file.take_after(io, stat).await?;
        draft.file.write_all(io, &bytes).await.map(drop)
    };
    let written = written.await;
    Ok(Some((draft, written)))
}
