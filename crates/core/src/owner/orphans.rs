//! Claims and temporary files that killed writers left behind.

use super::tag::Tag;
use crate::sys::{Code, Entry, Io, Kind, Result, failed_with, if_present, path};

/// After this long a leftover is removed even if its owner may live. That owner's commit then fails.
pub const ABANDONED_MS: u64 = 3_600_000;

/// Whether `entry` is a claim or a temporary file that nobody will come back for.
pub async fn is_orphan(io: &Io, entry: &Entry) -> bool {
    let Some(tag) = Tag::of(entry) else { return false };
    let age = io.now().saturating_sub(tag.time);
    // Most are young and still in use, so those get only the cheap check.
    age > ABANDONED_MS || if age < 1000 { tag.owner.is_pid_gone(io).await } else { tag.is_dead(io).await }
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
