//! Temporary files: written whole under a name that tells their owner, then moved into place.

use crate::error::{failed_with, if_present};
use crate::host::{Access, Entry, Kind};
use crate::owner::Liveness;
use crate::tag::Tag;
use crate::{Code, File, Io, Result, path};

const LABEL: &str = "tmp";

/// After this long a leftover goes whoever made it. Should its owner wake up, its commit fails.
pub(crate) const ABANDONED_MS: u64 = 3_600_000;

/// A temporary file. It must end in [`replace`](Self::replace) or [`discard`](Self::discard).
pub(crate) struct Staged {
    pub(crate) path: String,
    pub(crate) file: File,
}

impl Staged {
    pub(crate) async fn create(io: &Io, folder: &str, mode: u32) -> Result<Self> {
        let path = fresh_path(io, folder);
        Ok(Self { file: io.open(&path, Access::Create, mode).await?, path })
    }

    /// A temporary file in a folder that exists only while someone writes. Leftovers in it are cleared.
    pub(crate) async fn create_in_transient(io: &Io, folder: &str, mode: u32) -> Result<Self> {
        if !io.make_real_dir(folder, 0o777).await? {
            clear_orphans(io, folder).await;
        }
        let path = fresh_path(io, folder);
        match (create_in_transient_folder(io, folder, &path, mode).await, path::parent(folder)) {
            // Another user is writing, or was killed at it.
            (Err(error), Some(parent)) if error.code() == Code::Access => {
                Self::create(io, parent, mode).await
            }
            (created, _) => Ok(Self { file: created?, path }),
        }
    }

    /// Writes the file's content. A failure leaves nothing behind.
    pub(crate) async fn fill(self, io: &Io, bytes: &[u8], flush: bool) -> Result<Self> {
        match write_whole(io, &self.file, bytes, flush).await {
            Ok(()) => Ok(self),
            Err(error) => {
                self.discard(io).await;
                Err(error)
            }
        }
    }

    /// Puts the file in `target`'s place, in one step.
    pub(crate) async fn replace(self, io: &Io, target: &str) -> Result<()> {
        let Self { path, file } = self;
        drop(file);
        let outcome = io.rename(&path, target).await;
        if outcome.is_err() {
            io.hide(io.unlink(&path).await);
        }
        outcome
    }

    /// [`replace`](Self::replace) if `written` is fine, and else [`discard`](Self::discard).
    pub(crate) async fn finish(self, io: &Io, target: &str, written: Result<()>) -> Result<()> {
        if written.is_ok() {
            return self.replace(io, target).await;
        }
        self.discard(io).await;
        written
    }

    pub(crate) async fn discard(self, io: &Io) {
        drop(self.file);
        io.hide(io.unlink(&self.path).await);
    }
}

fn fresh_path(io: &Io, folder: &str) -> String {
    path::join(folder, &Tag::new(io, LABEL, io.now()).to_string())
}

/// Creates a file in a folder that its last user removes, maybe at this very moment.
pub(crate) async fn create_in_transient_folder(io: &Io, folder: &str, path: &str, mode: u32) -> Result<File> {
    let mut created = io.open(path, Access::Create, mode).await;
    for _ in 0..100 {
        // An empty folder of another user, left by `sudo`, gives way to one of our own.
        let is_gone = failed_with(&created, Code::NotFound)
            || failed_with(&created, Code::Access) && io.remove_dir(folder).await.is_ok();
        if !is_gone {
            break;
        }
        io.make_real_dir(folder, 0o777).await?;
        created = io.open(path, Access::Create, mode).await;
    }
    created
}

pub(crate) async fn write_whole(io: &Io, file: &File, bytes: &[u8], flush: bool) -> Result<()> {
    file.write_all(io, bytes).await?;
    if flush { file.flush(io).await } else { Ok(()) }
}

/// Makes `target` appear whole, by way of the empty `staged`. `false` if the name is taken.
pub(crate) async fn publish_new(
    io: &Io,
    staged: Staged,
    target: &str,
    bytes: &[u8],
    flush: bool,
) -> Result<bool> {
    let staged = staged.fill(io, bytes, flush).await?;
    let mut outcome = io.link(&staged.path, target).await;
    staged.discard(io).await;
    let no_hard_links =
        [Code::NotPermitted, Code::Unsupported, Code::NotImplemented, Code::CrossDevice, Code::IsFolder];
    if no_hard_links.iter().any(|&code| failed_with(&outcome, code)) {
        outcome = create_in_place(io, target, bytes, flush).await;
    }
    if failed_with(&outcome, Code::Exists) { Ok(false) } else { outcome.map(|()| true) }
}

async fn create_in_place(io: &Io, target: &str, bytes: &[u8], flush: bool) -> Result<()> {
    let outcome = write_whole(io, &io.open(target, Access::Create, 0o666).await?, bytes, flush).await;
    if outcome.is_err() {
        io.hide(io.unlink(target).await);
    }
    outcome
}

/// Whether `entry` is a claim or a temporary file that nobody will come back for.
pub(crate) async fn is_orphan(io: &Io, entry: &Entry) -> bool {
    let Some(tag) = Tag::of(entry) else { return false };
    let age = io.now().saturating_sub(tag.time);
    // Most are young and in use, and the cheap look is enough for those.
    let liveness =
        if age < 1000 { tag.owner.pid_liveness(io).await } else { tag.owner.thread_liveness(io).await };
    liveness == Liveness::Dead || age > ABANDONED_MS
}

/// Removes what killed writers left in `folder`.
pub(crate) async fn clear_orphans(io: &Io, folder: &str) {
    for entry in io.hide_absent(io.list(folder).await).unwrap_or_default() {
        clear_if_orphan(io, folder, &entry).await;
    }
}

pub(crate) async fn clear_if_orphan(io: &Io, folder: &str, entry: &Entry) {
    if is_orphan(io, entry).await {
        io.hide(remove_entry(io, folder, entry).await);
    }
}

/// Removes a file, or a folder of files. `false` if the folder gained a file meanwhile.
pub(crate) async fn remove_entry(io: &Io, folder: &str, entry: &Entry) -> Result<bool> {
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
