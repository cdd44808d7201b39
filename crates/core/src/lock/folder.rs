//! A lock's folder. It exists only while someone holds the lock or waits for it, and git ignores it.
//!
//! Without its `.gitignore`, `git add -A` would commit a claim into every clone, `git stash -u` and
//! `git clean` would let a second holder in, and `git stash pop` would bring back a released claim.

use crate::sys::{Access, Code, Entry, Io, failed_with, path};

const GITIGNORE: &str = ".gitignore";

/// Each try needs a rival that came and went within the one before.
const MAX_REMOVAL_TRIES: u32 = 3;

pub(super) fn is_gitignore(entry: &Entry) -> bool {
    entry.name == GITIGNORE
}

/// Makes git ignore everything in `folder`. The lock works without that, so a failure is only logged.
pub(super) async fn hide_from_git(io: &Io, folder: &str) {
    let write = async {
        let (file, stat) = io.open_regular(&path::join(folder, GITIGNORE), Access::Append, 0o666).await?;
        if stat.size == 0 { file.write_all(io, b"*\n").await.map(drop) } else { Ok(()) }
    };
    match write.await {
        // APFS may give EINVAL, not ENOENT, in a folder that is being removed.
        Err(error) if !error.code().means_absent() && error.code() != Code::Invalid => io.log(&error),
        _ => {}
    }
}

/// Removes `folder` if nothing but its `.gitignore` is left in it.
pub(super) async fn remove_if_unused(io: &Io, folder: &str) {
    for _ in 0..MAX_REMOVAL_TRIES {
        let Some(entries) = io.log_unless_absent(io.list(folder).await) else { return };
        if !entries.iter().all(is_gitignore) {
            return;
        }
        io.log_err(io.unlink(&path::join(folder, GITIGNORE)).await);
        let removed = io.remove_dir(folder).await;
        if !failed_with(&removed, Code::NotEmpty) && !failed_with(&removed, Code::Exists) {
            io.log_unless_absent(removed);
            return;
        }
        // Someone has arrived since the listing, and may have relied on the file that we just removed.
        hide_from_git(io, folder).await;
    }
}
