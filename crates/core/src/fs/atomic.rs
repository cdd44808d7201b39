//! Replacing a file in one step.
//!
//! The temporary file lies in `.<name>.writes/` beside the target, a folder that exists only while
//! someone writes. Finding it there is the cue to clear what killed writers left, and that takes no
//! listing of the target's own folder, which may be huge.

use crate::error::failed_with;
use crate::file::require_file;
use crate::host::{Access, Kind, Stat};
use crate::lines::Kept;
use crate::staged::{Staged, write_whole};
use crate::{Code, Error, File, Io, Result, path};

/// How to write a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// The exact permission bits. Without them an existing file keeps its own.
    pub mode: Option<u32>,
    /// Flush the content before it takes the old one's place.
    pub fsync: bool,
    /// Read the result back.
    pub verify: bool,
}

/// The real file at the end of a chain of symbolic links, and what is there.
pub(crate) async fn resolve_links(io: &Io, start: &str) -> Result<(String, Option<Stat>)> {
    let mut path = start.to_owned();
    for _ in 0..40 {
        match io.lstat(&path).await? {
            Some(stat) if stat.kind == Kind::Link => path = path::follow(&path, &io.read_link(&path).await?),
            found => return Ok((path, found)),
        }
    }
    Err(Error::system(Code::Loop, "open", start))
}

/// Gives `path` this content. Readers see the old or the new, and a failure leaves the old.
pub async fn write_atomic(io: &Io, path: &str, bytes: &[u8], options: WriteOptions) -> Result<()> {
    for _ in 0..2 {
        write_once(io, path, bytes, options).await.map_err(|error| error.at(path))?;
        if !options.verify || io.hide(holds(io, path, bytes).await) == Some(true) {
            return Ok(());
        }
    }
    Err(Error::new(Code::Io, "written twice, the file still does not read back as it was written").at(path))
}

async fn holds(io: &Io, path: &str, bytes: &[u8]) -> Result<bool> {
    Ok(io.open(path, Access::Read, 0).await?.read_at(io, 0, bytes.len() + 1).await? == bytes)
}

async fn write_once(io: &Io, path: &str, bytes: &[u8], options: WriteOptions) -> Result<()> {
    let (real, old) = resolve_links(io, path).await?;
    if let Some(old) = old {
        require_file(old.kind, &real)?;
    }
    let replacement = Replacement::begin(io, &real, old, options.mode).await?;
    let written = write_whole(io, &replacement.staged.file, bytes, options.fsync).await;
    let could_write = written.is_ok();
    let outcome = replacement.finish(io, &real, written).await;
    if could_write && refuses_rename(&outcome) {
        return write_in_place(io, &real, old.is_some(), bytes, options).await;
    }
    outcome
}

/// A file that is a mount point of its own, as in a container, answers with one of these.
fn refuses_rename(outcome: &Result<()>) -> bool {
    failed_with(outcome, Code::CrossDevice) || failed_with(outcome, Code::Busy)
}

/// Cuts `path` down to some of its lines. It takes `file`, because Windows replaces no file that is open.
pub(crate) async fn keep_lines(io: &Io, path: &str, file: File, stat: &Stat, kept: &Kept) -> Result<()> {
    let replacement = Replacement::begin(io, path, Some(*stat), None).await?;
    let written = kept.copy(io, &file, &replacement.staged.file).await;
    drop(file);
    let could_write = written.is_ok();
    let outcome = replacement.finish(io, path, written).await;
    if could_write && refuses_rename(&outcome) {
        let bytes = kept.read(io, &io.open(path, Access::Read, 0).await?).await?;
        return write_in_place(io, path, true, &bytes, WriteOptions::default()).await;
    }
    outcome
}

/// Writes `bytes` to `backup`, with the mode and owner of `path`, whose next writer clears up after a crash.
pub(super) async fn set_aside(io: &Io, path: &str, backup: &str, bytes: &[u8]) -> Result<()> {
    let replacement = Replacement::begin(io, path, io.stat(path).await?, None).await?;
    let written = write_whole(io, &replacement.staged.file, bytes, true).await;
    replacement.finish(io, backup, written).await
}

struct Replacement {
    folder: String,
    staged: Staged,
}

impl Replacement {
    /// An empty temporary file with the owner and mode that the target is to have.
    async fn begin(io: &Io, target: &str, old: Option<Stat>, mode: Option<u32>) -> Result<Self> {
        let folder = path::hidden_sibling(target, "writes");
        let mode = mode.or(old.map(|old| old.mode));
        let staged = match Staged::create_in_transient(io, &folder, mode.unwrap_or(0o666) & 0o777).await {
            Ok(staged) => staged,
            Err(error) => {
                io.remove_dir_if_empty(&folder).await;
                return Err(error);
            }
        };
        let replacement = Self { folder, staged };
        let Some(mode) = mode else { return Ok(replacement) };
        let file = &replacement.staged.file;
        match file.adopt(io, old.map(|old| (old.uid, old.gid)), mode).await {
            Ok(()) => Ok(replacement),
            Err(error) => {
                replacement.staged.discard(io).await;
                io.remove_dir_if_empty(&replacement.folder).await;
                Err(error)
            }
        }
    }

    /// Commits if `written` is fine, and leaves nothing behind either way.
    async fn finish(self, io: &Io, target: &str, written: Result<()>) -> Result<()> {
        let outcome = self.staged.finish(io, target, written).await;
        io.remove_dir_if_empty(&self.folder).await;
        outcome
    }
}

/// Not atomic, but better than no write at all. A failure puts the old content back.
async fn write_in_place(
    io: &Io,
    path: &str,
    exists: bool,
    bytes: &[u8],
    options: WriteOptions,
) -> Result<()> {
    let old = match io.open_to_read(path).await? {
        Some((file, stat)) if exists => Some(file.read_at(io, 0, stat.size as usize).await?),
        _ => None,
    };
    let access = if old.is_some() { Access::Overwrite } else { Access::Create };
    let file = io.open(path, access, options.mode.unwrap_or(0o666)).await?;
    let outcome = overwrite(io, &file, bytes, options).await;
    if outcome.is_err() {
        match old {
            Some(old) => {
                let file = io.open(path, Access::Overwrite, 0).await?;
                io.hide(overwrite(io, &file, &old, WriteOptions::default()).await);
            }
            None => drop(io.hide(io.unlink(path).await)),
        }
    }
    outcome
}

async fn overwrite(io: &Io, file: &File, bytes: &[u8], options: WriteOptions) -> Result<()> {
    if let Some(mode) = options.mode {
        file.adopt(io, None, mode).await?;
    }
    file.write_all(io, bytes).await?;
    file.truncate(io, bytes.len() as u64).await?;
    if options.fsync { file.flush(io).await } else { Ok(()) }
}
