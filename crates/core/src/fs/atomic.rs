//! Replacing a file in one step.
//!
//! The temporary file lies in `.<name>.writes/` beside the target, a folder that exists only while
//! someone writes. A writer that finds it there already removes what killed writers left in it, and so never
//! has to list the target's own folder, which may be huge. Under a lease the file lies in the lock's folder.

use super::in_place;
use super::snapshot::Snapshot;
use crate::lock::Fence;
use crate::owner::{Content, TempFile, sibling, temp};
use crate::sys::{
    Access, Code, Durability, Error, Io, Links, Result, Stat, initial_mode, path, require_file,
};

/// How to write a file.
#[derive(Clone, Copy, Debug)]
pub struct WriteOptions<'a> {
    /// The exact permission bits. Without them an existing file keeps its own.
    pub mode: Option<u32>,
    /// Flush the content before it takes the old one's place, and the folder afterwards.
    pub fsync: bool,
    /// Read the result back.
    pub verify: bool,
    /// Whether the path may be a symbolic link.
    pub links: Links,
    /// The lease under which this write runs.
    pub fence: Option<Fence<'a>>,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        Self { fsync: true, ..Self::UNFLUSHED }
    }
}

impl WriteOptions<'_> {
    /// For a file whose loss in a power cut is no harm.
    pub const UNFLUSHED: Self =
        Self { mode: None, fsync: false, verify: false, links: Links::Follow, fence: None };

    fn durability(self) -> Durability {
        if self.fsync { Durability::Flushed } else { Durability::Cached }
    }
}

/// Gives `path` this content. Readers see the old or the new, and a failure leaves the old.
pub async fn write_atomic(io: &Io, path: &str, bytes: &[u8], options: WriteOptions<'_>) -> Result<()> {
    for _ in 0..2 {
        write_once(io, path, bytes, options, None).await.map_err(|error| error.at(path))?;
        if !options.verify || io.log_err(holds(io, path, bytes).await) == Some(true) {
            return Ok(());
        }
    }
    Err(Error::new(Code::Io, "written twice, the file still does not read back as it was written").at(path))
}

/// Like [`write_atomic`], but fails with [`Code::Changed`] if the file is no longer as `expected` has it.
pub async fn write_if_unchanged(
    io: &Io,
    path: &str,
    bytes: &[u8],
    options: WriteOptions<'_>,
    expected: &Snapshot,
) -> Result<()> {
    write_once(io, path, bytes, options, Some(expected)).await.map_err(|error| error.at(path))
}

async fn holds(io: &Io, path: &str, bytes: &[u8]) -> Result<bool> {
    Ok(io.open(path, Access::Read, 0).await?.read_at(io, 0, bytes.len() + 1).await? == bytes)
}

async fn write_once(
    io: &Io,
    path: &str,
    bytes: &[u8],
    options: WriteOptions<'_>,
    expected: Option<&Snapshot>,
) -> Result<()> {
    let (real, old) = io.resolve_links(path, options.links).await?;
    if let Some(old) = old {
        require_file(old.kind, &real)?;
    }
    let replacement = Replacement::write(io, &real, old, Content::Bytes(bytes), options).await?;
    Replacement { expected, ..replacement }.persist(io, &real).await
}

/// Writes `bytes` to `backup`, with the permissions of `path`, whose next writer clears up after a crash.
pub(super) async fn set_aside(
    io: &Io,
    path: &str,
    backup: &str,
    bytes: &[u8],
    fence: Option<Fence<'_>>,
) -> Result<()> {
    let (old, options) = (io.stat(path).await?, WriteOptions { fence, ..WriteOptions::default() });
    Replacement::write(io, path, old, Content::Bytes(bytes), options).await?.persist(io, backup).await
}

/// A temporary file with the content and the permissions that its target is to have.
#[must_use = "a replacement has to be persisted"]
pub(crate) struct Replacement<'a> {
    path: String,
    /// The folder to remove afterwards, unless others write too.
    folder: Option<String>,
    options: WriteOptions<'a>,
    /// What the target must still hold at the commit.
    expected: Option<&'a Snapshot>,
}

impl<'a> Replacement<'a> {
    pub(super) async fn write(
        io: &Io,
        target: &str,
        old: Option<Stat>,
        content: Content<'_>,
        options: WriteOptions<'a>,
    ) -> Result<Self> {
        let (folder, durability) = (sibling::hidden(target, "writes"), options.durability());
        let old = old.map(|old| Stat { mode: options.mode.unwrap_or(old.mode), ..old });
        let bits = old.map_or(options.mode.unwrap_or(0o666) & 0o777, |old| initial_mode(old.mode));
        let written = async {
            let temp = match options.fence {
                Some(fence) => TempFile::create(io, fence.folder(), bits).await.map_err(Fence::blame)?,
                None => TempFile::create_in_transient(io, &folder, bits, durability).await?,
            };
            let set = async {
                let copied = match old {
                    Some(old) => Some(temp.file.copy_permissions(io, target, &old).await?),
                    None => None,
                };
                match options.mode {
                    Some(mode) if copied != Some(mode) => temp.file.try_set_mode(io, mode).await,
                    _ => Ok(()),
                }
            };
            let set = set.await;
            temp.or_discard(io, set).await?.fill(io, content, durability).await.map(|temp| temp.path)
        };
        let written = written.await;
        let folder = options.fence.is_none().then_some(folder);
        if let (Err(_), Some(folder)) = (&written, &folder) {
            io.remove_dir_if_empty(folder).await;
        }
        Ok(Self { path: written?, folder, options, expected: None })
    }

    /// Leaves nothing behind, whether it succeeds or not.
    pub(super) async fn persist(self, io: &Io, target: &str) -> Result<()> {
        let outcome = self.commit(io, target).await;
        if !matches!(outcome, Ok(Commit::Renamed)) {
            io.log_err(io.unlink(&self.path).await);
        }
        if let Some(folder) = &self.folder {
            io.remove_dir_if_empty(folder).await;
        }
        outcome.map_err(|error| if self.options.fence.is_some() { Fence::blame(error) } else { error })?;
        if let Some(folder) = path::parent(target).filter(|_| self.options.fsync) {
            io.flush_folder(folder).await;
        }
        Ok(())
    }

    async fn commit(&self, io: &Io, target: &str) -> Result<Commit> {
        let WriteOptions { fence, mode, .. } = self.options;
        if let Some(fence) = fence {
            fence.check(io).await?;
        }
        // Last before the rename, because whatever is saved between the two is lost.
        let check = || async {
            if let Some(expected) = self.expected {
                expected.check(io, target).await.map(Some)
            } else {
                Ok(None)
            }
        };
        let Err(error) = temp::rename_if(io, &self.path, target, self.options.durability(), check).await
        else {
            return Ok(Commit::Renamed);
        };
        if !in_place::is_only_way(io, &self.path, target, &error).await {
            return Err(error);
        }
        in_place::write(io, &self.path, target, self.expected, mode, self.options.durability())
            .await
            .map(|()| Commit::InPlace)
    }
}

enum Commit {
    Renamed,
    InPlace,
}
