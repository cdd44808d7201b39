//! Temporary files: written whole under a name that tells their owner, then moved into place.

use super::tag::Tag;
use crate::format::Kept;
use crate::sys::{Access, Code, Durability, Entry, File, Io, Kind, Result, failed_with, if_present, path};

pub(crate) const LABEL: &str = "tmp";

/// After this long a leftover goes whoever made it. Should its owner wake up, its commit fails.
pub const ABANDONED_MS: u64 = 3_600_000;

/// What a new file is to hold.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// These bytes.
    Bytes(&'a [u8]),
    /// Some lines of an open file.
    Lines(&'a Kept, &'a File),
}

impl Content<'_> {
    pub(crate) async fn write(self, io: &Io, file: &File, durability: Durability) -> Result<()> {
        match self {
            Self::Bytes(bytes) => drop(file.write_all(io, bytes).await?),
            Self::Lines(kept, source) => kept.copy(io, source, file).await?,
        }
        if durability == Durability::Flushed { file.flush(io).await } else { Ok(()) }
    }
}

#[must_use = "a temporary file has to be persisted or discarded"]
pub(crate) struct TempFile {
    pub(crate) path: String,
    pub(crate) file: File,
}

impl TempFile {
    pub(crate) async fn create(io: &Io, folder: &str, mode: u32) -> Result<Self> {
        Self::create_as(io, folder, Access::Create, mode).await
    }

    pub(crate) async fn create_as(io: &Io, folder: &str, access: Access, mode: u32) -> Result<Self> {
        let path = Tag::new(io, LABEL, io.now()).path(folder);
        Ok(Self { file: io.open(&path, access, mode).await?, path })
    }

    /// A temporary file in a folder that exists only while someone writes. Leftovers in it are cleared.
    pub(crate) async fn create_in_transient(io: &Io, folder: &str, mode: u32) -> Result<Self> {
        if !io.create_real_dir(folder, 0o777).await? {
            clear_orphans(io, folder).await;
        }
        let path = Tag::new(io, LABEL, io.now()).path(folder);
        match (
            create_in_transient_folder(io, folder, &path, Access::Create, mode).await,
            path::parent(folder),
        ) {
            // Another user is writing, or was killed at it.
            (Err(error), Some(parent)) if error.code() == Code::Access => {
                Self::create(io, parent, mode).await
            }
            (created, _) => Ok(Self { file: created?, path }),
        }
    }

    /// The file if a step on it went well. A failure leaves nothing behind.
    pub(crate) async fn or_discard(self, io: &Io, step: Result<()>) -> Result<Self> {
        if let Err(error) = step {
            self.discard(io).await;
            return Err(error);
        }
        Ok(self)
    }

    pub(crate) async fn fill(self, io: &Io, content: Content<'_>, durability: Durability) -> Result<Self> {
        let written = content.write(io, &self.file, durability).await;
        self.or_discard(io, written).await
    }

    /// Puts the file in `target`'s place, in one step.
    pub(crate) async fn persist(self, io: &Io, target: &str) -> Result<()> {
        let Self { path, file } = self;
        drop(file);
        let outcome = io.rename(&path, target).await;
        if outcome.is_err() {
            io.log_err(io.unlink(&path).await);
        }
        outcome
    }

    /// Makes `target` appear whole, by way of this empty file. `false` if the name is taken.
    pub(crate) async fn persist_new(
        self,
        io: &Io,
        target: &str,
        bytes: &[u8],
        durability: Durability,
    ) -> Result<bool> {
        let temp = self.fill(io, Content::Bytes(bytes), durability).await?;
        let mut outcome = io.link(&temp.path, target).await;
        temp.discard(io).await;
        if lacks_links(&outcome) {
            outcome = create_in_place(io, target, bytes, durability).await;
        }
        if failed_with(&outcome, Code::Exists) { Ok(false) } else { outcome.map(|()| true) }
    }

    pub(crate) async fn discard(self, io: &Io) {
        drop(self.file);
        io.log_err(io.unlink(&self.path).await);
    }
}

/// Creates a file in a folder that its last user removes, maybe at this very moment.
pub(crate) async fn create_in_transient_folder(
    io: &Io,
    folder: &str,
    path: &str,
    access: Access,
    mode: u32,
) -> Result<File> {
    let mut created = io.open(path, access, mode).await;
    for _ in 0..100 {
        // An empty folder of another user, left by `sudo`, gives way to one of our own.
        let is_gone = failed_with(&created, Code::NotFound)
            || failed_with(&created, Code::Access) && io.remove_dir(folder).await.is_ok();
        if !is_gone {
            break;
        }
        io.create_real_dir(folder, 0o777).await?;
        created = io.open(path, access, mode).await;
    }
    created
}

/// Whether a `link` failed because this file system, or this sandbox, makes none.
pub(crate) fn lacks_links(outcome: &Result<()>) -> bool {
    let codes =
        [Code::NotPermitted, Code::Unsupported, Code::NotImplemented, Code::CrossDevice, Code::IsFolder];
    codes.iter().any(|&code| failed_with(outcome, code))
}

async fn create_in_place(io: &Io, target: &str, bytes: &[u8], durability: Durability) -> Result<()> {
    let file = TempFile { path: target.to_owned(), file: io.open(target, Access::Create, 0o666).await? };
    file.fill(io, Content::Bytes(bytes), durability).await.map(drop)
}

/// Whether `entry` is a claim or a temporary file that nobody will come back for.
pub async fn is_orphan(io: &Io, entry: &Entry) -> bool {
    let Some(tag) = Tag::of(entry) else { return false };
    let age = io.now().saturating_sub(tag.time);
    // Most are young and in use, and the cheap look is enough for those.
    age > ABANDONED_MS || if age < 1000 { tag.owner.has_vanished(io).await } else { tag.is_dead(io).await }
}

/// Removes what killed writers left in `folder`.
pub(crate) async fn clear_orphans(io: &Io, folder: &str) {
    for entry in io.log_unless_absent(io.list(folder).await).unwrap_or_default() {
        clear_if_orphan(io, folder, &entry).await;
    }
}

pub(crate) async fn clear_if_orphan(io: &Io, folder: &str, entry: &Entry) {
    if is_orphan(io, entry).await {
        io.log_err(remove_entry(io, folder, entry).await);
    }
}

/// Removes a file, or a folder of files. `false` if the folder gained a file meanwhile.
pub async fn remove_entry(io: &Io, folder: &str, entry: &Entry) -> Result<bool> {
    let path = path::join(folder, &entry.name);
    if entry.kind != Kind::Folder {
        return io.unlink(&path).await.map(|_| true);
    }
    for inner in if_present(io.list(&path).await)?.unwrap_or_default() {
        io.unlink(&path::join(&path, &inner.name)).await?;
    }
    let outcome = io.remove_dir(&path).await;
    if failed_with(&outcome, Code::NotEmpty) { Ok(false) } else { if_present(outcome).map(|_| true) }
}
