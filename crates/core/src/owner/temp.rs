//! Temporary files: written whole under a name that identifies their owner, then moved into place.

use super::orphans::{clear_if_orphan, clear_orphans};
use super::tag::Tag;
use crate::format::Kept;
use crate::sys::{
    Access, Code, Durability, File, Io, Kind, Parents, Result, failed_with, initial_mode, path,
};

pub(crate) const LABEL: &str = "tmp";

/// What a new file is to hold.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// These bytes.
    Bytes(&'a [u8]),
    /// Some lines of an open file, and perhaps a new one after them.
    Lines(&'a Kept, &'a File, Option<&'a str>),
}

impl Content<'_> {
    pub(crate) async fn write(self, io: &Io, file: &File, durability: Durability) -> Result<()> {
        match self {
            Self::Bytes(bytes) => {
                // The WASM host copies each write, so a large file goes in pieces.
                for piece in bytes.chunks(1 << 20) {
                    file.write_all(io, piece).await?;
                }
            }
            Self::Lines(kept, source, line) => {
                kept.copy(io, source, file).await?;
                if let Some(line) = line {
                    file.write_all(io, [line, "\n"].concat().as_bytes()).await?;
                }
            }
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
    pub(crate) async fn create_in_transient(
        io: &Io,
        folder: &str,
        mode: u32,
        durability: Durability,
    ) -> Result<Self> {
        let parents = Parents::Create(durability);
        if !io.create_transient_dir(folder, parents).await? {
            clear_orphans(io, folder).await;
        }
        let path = Tag::new(io, LABEL, io.now()).path(folder);
        match (
            create_in_transient_folder(io, folder, parents, &path, Access::Create, mode).await,
            path::parent(folder),
        ) {
            // The folder is that of another user, who is writing or was killed while writing.
            (Err(error), Some(parent)) if error.code() == Code::Access => {
                Self::create(io, parent, mode).await
            }
            (created, _) => Ok(Self { file: created?, path }),
        }
    }

    /// A temporary file in the folder of `target`, for a sandbox that forbids renames between folders.
    async fn create_beside(io: &Io, target: &str, mode: u32) -> Result<Self> {
        let folder = path::parent(target).unwrap_or(target);
        for entry in io.log_err(io.list(folder).await).unwrap_or_default() {
            if Tag::of(&entry).is_some_and(|tag| tag.label == LABEL) {
                clear_if_orphan(io, folder, &entry).await;
            }
        }
        Self::create(io, folder, mode).await
    }

    /// Gives the file back if `step` succeeded, and otherwise removes it.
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
    pub(crate) async fn persist(self, io: &Io, target: &str, durability: Durability) -> Result<()> {
        let Self { path, file } = self;
        drop(file);
        let outcome = rename(io, &path, target, durability).await;
        if outcome.is_err() {
            io.log_err(io.unlink(&path).await);
        }
        outcome
    }

    /// Fills this empty file and links it as `target`, which so appears complete. `false` if the name is taken.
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
        if failed_with(&outcome, Code::CrossDevice) {
            let temp = Self::create_beside(io, target, 0o666)
                .await?
                .fill(io, Content::Bytes(bytes), durability)
                .await?;
            outcome = io.link(&temp.path, target).await;
            temp.discard(io).await;
        }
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

/// Moves a file over `target` in one step, also where Landlock refuses a rename into another folder.
///
/// There a copy beside `target` takes its place, if `source` still exists just before. So removing
/// `source`, as an eviction does, stops the move in all but that last instant.
pub async fn rename(io: &Io, source: &str, target: &str, durability: Durability) -> Result<()> {
    rename_if(io, source, target, durability, || async { Ok(()) }).await
}

/// Like [`rename`], but `check` has to pass right before the move.
pub(crate) async fn rename_if<T, F: Future<Output = Result<T>>>(
    io: &Io,
    source: &str,
    target: &str,
    durability: Durability,
    check: impl Fn() -> F,
) -> Result<()> {
    let moved = io.rename_if(source, target, &check).await;
    if !failed_with(&moved, Code::CrossDevice) || path::parent(source) == path::parent(target) {
        return moved;
    }
    let stat = io.lstat(source).await?.ok_or(Code::NotFound)?;
    if stat.kind != Kind::File {
        return moved;
    }
    let TempFile { path: copy, file } = TempFile::create_beside(io, target, initial_mode(stat.mode)).await?;
    let outcome = async {
        file.copy_permissions(io, source, &stat).await?;
        file.copy_from(io, &io.open(source, Access::Read, 0).await?, 0, stat.size).await?;
        if durability == Durability::Flushed {
            file.flush(io).await?;
        }
        drop(file);
        io.lstat(source).await?.ok_or(Code::NotFound)?;
        io.rename_if(&copy, target, &check).await
    };
    let outcome = outcome.await;
    io.log_err(io.unlink(if outcome.is_ok() { source } else { &copy }).await);
    outcome
}

/// Creates a file in a folder that its last user removes, maybe at this very moment.
pub(crate) async fn create_in_transient_folder(
    io: &Io,
    folder: &str,
    parents: Parents,
    path: &str,
    access: Access,
    mode: u32,
) -> Result<File> {
    let mut created = io.open(path, access, mode).await;
    for _ in 0..100 {
        // APFS may give EINVAL in a folder that is being removed. An empty folder of another user, as `sudo`
        // leaves, can be removed and made again.
        let is_gone = failed_with(&created, Code::NotFound)
            || failed_with(&created, Code::Invalid)
            || failed_with(&created, Code::Access) && io.remove_dir(folder).await.is_ok();
        if !is_gone {
            break;
        }
        io.create_transient_dir(folder, parents).await?;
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
