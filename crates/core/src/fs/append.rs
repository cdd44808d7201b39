//! Adding a line to a file that has a cap on its size.
//!
//! Cutting the file down goes through the lease's fence. The append itself cannot, so an appender that
//! finds its lease gone afterwards takes the lock again, and repeats the line if the file was replaced.

use super::atomic::{WriteOptions, keep_lines, write_atomic};
use crate::format::{Backwards, Ending, Kept, lines};
use crate::lock;
use crate::lock::Fence;
use crate::sys::{Access, Code, Error, File, Io, Result, Stat, failed_with, require_file};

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
    let mut written_to = None;
    for _ in 0..MAX_EVICTIONS {
        let guard = match lock::acquire(io, path, lock).await {
            Ok(guard) => guard,
            Err(error) if options.fail_open && error.code() != Code::Aborted => {
                io.log(&error);
                // Without the lock it must not rewrite the file, which could drop the holder's line.
                let (file, _, ending) = open(io, path, options).await?;
                return lines::append(io, &file, ending, line).await.map(drop);
            }
            Err(error) => return Err(error),
        };
        let outcome = append(io, path, line, options, guard.claim().map(Fence), &mut written_to).await;
        io.log_err(guard.release(io).await);
        if !failed_with(&outcome, Code::Compromised) {
            return outcome;
        }
    }
    Err(Error::new(Code::Compromised, "the lock was lost again and again").at(path))
}

async fn open(io: &Io, path: &str, options: AppendOptions) -> Result<(File, Stat, Ending)> {
    let (file, stat) = io.open_regular(path, Access::Append, options.mode.unwrap_or(0o666)).await?;
    let ending = lines::ending(io, &file, stat.size).await?;
    Ok((file, stat, ending))
}

async fn append(
    io: &Io,
    path: &str,
    line: &str,
    options: AppendOptions,
    fence: Option<Fence<'_>>,
    written_to: &mut Option<File>,
) -> Result<()> {
    let check = async || if let Some(fence) = fence { fence.check(io).await } else { Ok(()) };
    if let Some(earlier) = written_to.take()
        && earlier.is_at(io, path).await?
    {
        *written_to = Some(earlier);
        return check().await;
    }
    let (file, stat, ending) = make_room(io, path, line, options, fence).await?;
    if let Err(error) = lines::append(io, &file, ending, line).await {
        // A write that fails half-way must not leave half a line, nor an evicted holder cut another's.
        if check().await.is_ok() {
            io.log_err(file.truncate(io, stat.size).await);
        }
        return Err(error);
    }
    *written_to = Some(file);
    check().await
}

/// Opens the file, as UTF-8 and with room for `line`.
async fn make_room(
    io: &Io,
    path: &str,
    line: &str,
    options: AppendOptions,
    fence: Option<Fence<'_>>,
) -> Result<(File, Stat, Ending)> {
    let (mut file, mut stat, mut ending) = open(io, path, options).await?;
    if ending == Ending::Wide {
        let converted = lines::read_wide(io, &file, stat.size, path).await?;
        drop(file);
        write_atomic(io, path, &converted, WriteOptions { fence, ..WriteOptions::UNFLUSHED }).await?;
        (file, stat, ending) = open(io, path, options).await?;
    }
    if let Some(max_bytes) =
        options.max_bytes.filter(|&max| stat.size > 0 && stat.size + line.len() as u64 >= max)
    {
        let room = max_bytes.saturating_sub(line.len() as u64 + 1).min(max_bytes / 2);
        match keep_newest(io, path, file, &stat, room, fence).await {
            // Windows replaces no file that someone has open. The line matters more, and the next append cuts.
            Err(error) if io.is_windows() && matches!(error.code(), Code::NotPermitted | Code::Busy) => {
                io.log(&error);
            }
            outcome => outcome?,
        }
        return open(io, path, options).await;
    }
    Ok((file, stat, ending))
}

async fn keep_newest(
    io: &Io,
    path: &str,
    file: File,
    stat: &Stat,
    mut room: u64,
    fence: Option<Fence<'_>>,
) -> Result<()> {
    let (mut lines, mut kept) = (Backwards::new(stat.size), Kept::default());
    while let Some(line) = lines.next(io, &file).await?
        && let Some(left) = room.checked_sub(line.end - line.start + 1)
    {
        room = left;
        kept.prepend(line);
    }
    keep_lines(io, path, file, stat, &kept, fence).await
}
