//! Replacing a file in one step.
//!
//! The temporary file lies in `.<name>.writes/` beside the target, a folder that exists only while
//! someone writes. Finding it there is the cue to clear what killed writers left, and that takes no
//! listing of the target's own folder, which may be huge.

use crate::format::Kept;
use crate::lock::Fence;
use crate::owner::{Content, TempFile, sibling};
use crate::sys::{Access, Code, Durability, Error, File, Io, Result, Stat, failed_with, require_file};

/// How to write a file.
#[derive(Clone, Copy, Debug)]
pub struct WriteOptions<'a> {
    /// The exact permission bits. Without them an existing file keeps its own.
    pub mode: Option<u32>,
    /// Flush the content before it takes the old one's place.
    pub fsync: bool,
    /// Read the result back.
    pub verify: bool,
    /// The lease under which this write runs.
    pub fence: Option<Fence<'a>>,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        Self { mode: None, fsync: true, verify: false, fence: None }
    }
}

impl WriteOptions<'_> {
    /// For a file whose loss in a power cut is no harm.
    pub const UNFLUSHED: Self = Self { mode: None, fsync: false, verify: false, fence: None };
}

/// Gives `path` this content. Readers see the old or the new, and a failure leaves the old.
pub async fn write_atomic(io: &Io, path: &str, bytes: &[u8], options: WriteOptions<'_>) -> Result<()> {
    for _ in 0..2 {
        write_once(io, path, bytes, options).await.map_err(|error| error.at(path))?;
        if !options.verify || io.log_err(holds(io, path, bytes).await) == Some(true) {
            return Ok(());
        }
    }
    Err(Error::new(Code::Io, "written twice, the file still does not read back as it was written").at(path))
}

async fn holds(io: &Io, path: &str, bytes: &[u8]) -> Result<bool> {
    Ok(io.open(path, Access::Read, 0).await?.read_at(io, 0, bytes.len() + 1).await? == bytes)
}

async fn write_once(io: &Io, path: &str, bytes: &[u8], options: WriteOptions<'_>) -> Result<()> {
    let (real, old) = io.resolve_links(path).await?;
    if let Some(old) = old {
        require_file(old.kind, &real)?;
    }
    Replacement::write(io, &real, old, Content::Bytes(bytes), options).await?.persist(io, &real).await
}

/// Cuts `path` down to some of its lines. It takes `file`, because Windows replaces no file that is open.
pub(crate) async fn keep_lines(
    io: &Io,
    path: &str,
    file: File,
    stat: &Stat,
    kept: &Kept,
    fence: Option<Fence<'_>>,
) -> Result<()> {
    let options = WriteOptions { fence, ..WriteOptions::UNFLUSHED };
    let replacement = Replacement::write(io, path, Some(*stat), Content::Lines(kept, &file), options).await?;
    drop(file);
    replacement.persist(io, path).await
}

/// Writes `bytes` to `backup`, with the mode and owner of `path`, whose next writer clears up after a crash.
pub(super) async fn set_aside(
    io: &Io,
    path: &str,
    backup: &str,
    bytes: &[u8],
    fence: Option<Fence<'_>>,
) -> Result<()> {
    let (old, content) = (io.stat(path).await?, Content::Bytes(bytes));
    Replacement::write(io, path, old, content, WriteOptions { fence, ..WriteOptions::default() })
        .await?
        .persist(io, backup)
        .await
}

/// A temporary file with the content, owner and mode that its target is to have.
#[must_use = "a replacement has to be persisted"]
struct Replacement<'a> {
    folder: String,
    temp: TempFile,
    options: WriteOptions<'a>,
}

impl<'a> Replacement<'a> {
    async fn write(
        io: &Io,
        target: &str,
        old: Option<Stat>,
        content: Content<'_>,
        options: WriteOptions<'a>,
    ) -> Result<Self> {
        let (folder, mode) = (sibling::hidden(target, "writes"), options.mode.or(old.map(|old| old.mode)));
        let written = async {
            let bits = mode.unwrap_or(0o666) & 0o777;
            let mut temp = match options.fence {
                Some(fence) => TempFile::create(io, fence.folder(), bits).await.map_err(Fence::blame)?,
                None => TempFile::create_in_transient(io, &folder, bits).await?,
            };
            if let Some(mode) = mode {
                let set = temp.file.set_permissions(io, old.map(|old| (old.uid, old.gid)), mode).await;
                temp = temp.or_discard(io, set).await?;
            }
            temp.fill(io, content, if options.fsync { Durability::Flushed } else { Durability::Cached }).await
        };
        let written = written.await;
        if written.is_err() && options.fence.is_none() {
            io.remove_dir_if_empty(&folder).await;
        }
        Ok(Self { temp: written?, folder, options })
    }

    /// Leaves nothing behind, whether it succeeds or not.
    async fn persist(self, io: &Io, target: &str) -> Result<()> {
        let TempFile { path, file } = self.temp;
        drop(file);
        let mut outcome = match self.options.fence {
            Some(fence) => {
                async {
                    fence.check(io).await?;
                    io.rename(&path, target).await.map_err(Fence::blame)
                }
                .await
            }
            None => io.rename(&path, target).await,
        };
        if outcome.is_err() {
            // A file that is a mount point of its own, as in a container, answers with one of these.
            if failed_with(&outcome, Code::CrossDevice) || failed_with(&outcome, Code::Busy) {
                outcome = write_in_place(io, &path, target, self.options).await;
            }
            io.log_err(io.unlink(&path).await);
        }
        if self.options.fence.is_none() {
            io.remove_dir_if_empty(&self.folder).await;
        }
        outcome
    }
}

/// Not atomic, but better than no write at all. A failure puts the old content back.
async fn write_in_place(io: &Io, source: &str, path: &str, options: WriteOptions<'_>) -> Result<()> {
    let read = async |path| match io.open_to_read(path).await? {
        Some((file, stat)) => file.read_at(io, 0, stat.size as usize).await.map(Some),
        None => Ok(None),
    };
    let (bytes, old) = (&read(source).await?.ok_or(Code::NotFound)?, read(path).await?);
    let access = if old.is_some() { Access::Overwrite } else { Access::Create };
    let file = io.open(path, access, options.mode.unwrap_or(0o666)).await?;
    let outcome = overwrite(io, &file, bytes, options).await;
    if outcome.is_err() {
        match old {
            Some(old) => {
                let file = io.open(path, Access::Overwrite, 0).await?;
                io.log_err(overwrite(io, &file, &old, WriteOptions::UNFLUSHED).await);
            }
            None => drop(io.log_err(io.unlink(path).await)),
        }
    }
    outcome
}

async fn overwrite(io: &Io, file: &File, bytes: &[u8], options: WriteOptions<'_>) -> Result<()> {
    if let Some(mode) = options.mode {
        file.set_permissions(io, None, mode).await?;
    }
    file.write_all(io, bytes).await?;
    file.truncate(io, bytes.len() as u64).await?;
    if options.fsync { file.flush(io).await } else { Ok(()) }
}
