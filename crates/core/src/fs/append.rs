//! Adding a line to a file that has a cap on its size.

use super::{WriteOptions, keep_lines, write_atomic};
use crate::file::require_file;
use crate::host::{Access, Stat};
use crate::lines::{self, Backwards, Ending, Kept};
use crate::{Code, Error, File, Io, Result, lock};

/// How to append.
#[derive(Clone, Copy, Debug, Default)]
pub struct AppendOptions {
    /// Past this size the file is first cut down to its newest half.
    pub max_bytes: Option<u64>,
    /// The permission bits of a new file, less the umask.
    pub mode: Option<u32>,
    /// How to take the lock on the file.
    pub lock: lock::Options,
    /// Append without the lock where it cannot be had.
    pub fail_open: bool,
}

/// Adds `line` and its newline, under the lock on `path`.
pub async fn append_line(io: &Io, path: &str, line: &str, options: AppendOptions) -> Result<()> {
    let line = line.strip_suffix('\n').unwrap_or(line);
    if line.contains('\n') {
        return Err(Error::new(Code::BadArgument, "line must be one line, but has a newline inside"));
    }
    if let Some(stat) = io.lstat(path).await? {
        require_file(stat.kind, path)?;
    }
    match lock::acquire(io, path, options.lock).await {
        Ok(held) => {
            let outcome = append(io, path, line, options, true).await;
            io.hide(held.release(io).await);
            outcome
        }
        Err(error) if options.fail_open && error.code() != Code::Aborted => {
            io.note(&error);
            append(io, path, line, options, false).await
        }
        Err(error) => Err(error),
    }
}

/// Only a caller that has the lock may rewrite the file: anyone else could drop the holder's line.
async fn append(io: &Io, path: &str, line: &str, options: AppendOptions, locked: bool) -> Result<()> {
    let open = || io.open_regular(path, Access::Append, options.mode.unwrap_or(0o666));
    let (mut file, mut stat) = open().await?;
    let mut ending = lines::ending(io, &file, stat.size).await?;
    if locked && ending == Ending::Wide {
        let converted = lines::read_wide(io, &file, &stat, path).await?;
        drop(file);
        write_atomic(io, path, &converted, WriteOptions::default()).await?;
        (file, stat) = open().await?;
        ending = lines::ending(io, &file, stat.size).await?;
    }
    if let Some(max_bytes) =
        options.max_bytes.filter(|&max| locked && stat.size > 0 && stat.size + line.len() as u64 >= max)
    {
        let room = max_bytes.saturating_sub(line.len() as u64 + 1).min(max_bytes / 2);
        keep_newest(io, path, file, &stat, room).await?;
        (file, stat) = open().await?;
        ending = Ending::Clean;
    }
    let outcome = lines::append(io, &file, ending, line).await.map(drop);
    // A write that fails half-way must not leave half a line.
    if locked && outcome.is_err() {
        io.hide(file.truncate(io, stat.size).await);
    }
    outcome
}

async fn keep_newest(io: &Io, path: &str, file: File, stat: &Stat, mut room: u64) -> Result<()> {
    let (mut lines, mut kept) = (Backwards::new(&file, stat.size), Kept::default());
    while let Some(line) = lines.next(io).await?
        && let Some(left) = room.checked_sub(line.end - line.start + 1)
    {
        room = left;
        kept.prepend(line);
    }
    keep_lines(io, path, file, stat, &kept).await
}
