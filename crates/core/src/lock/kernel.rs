//! The operating system's lock on `<path>.lock`, as Python's `fcntl.flock` and `flock(1)` take it.
//!
//! The file is never deleted: a waiter may have it open, and would then lock a file that nobody else can find.

use super::wait::{BEHIND_THIS_THREAD, HELD_BY_THIS_PROCESS, Mode, Wait};
use crate::sys::{Access, Code, Durability, File, Io, Result, failed_with, path};

const OWNER_ONLY: u32 = 0o600;

/// A `<path>.lock` that we have locked. Closing it unlocks it.
pub(super) struct LockedFile {
    _file: File,
    path: String,
    pub(super) inode: u64,
}

impl LockedFile {
    /// Whether its name still leads to it. A lock on a deleted file keeps nobody out.
    async fn is_in_place(&self, io: &Io) -> Result<bool> {
        Ok(io.lstat(&self.path).await?.is_some_and(|stat| stat.inode == self.inode))
    }
}

pub(super) async fn acquire(io: &Io, real: &str, wait: &mut Wait<'_>) -> Result<Vec<LockedFile>> {
    // Other programs do not follow a linked file, and lock beside the link.
    let targets = if real == wait.path { vec![real] } else { vec![real, wait.path] };
    let mut files = Vec::new();
    for target in targets {
        let mut file = lock_beside(io, target, wait).await?;
        while !file.is_in_place(io).await? {
            if wait.is_over(io) {
                return Err(wait.timeout(io, &format!("another program deleted {}", file.path)));
            }
            file = lock_beside(io, target, wait).await?;
        }
        files.push(file);
    }
    Ok(files)
}

/// Unlocks the files. Gives the path of one that was deleted or replaced while we held it.
pub(super) async fn release(io: &Io, files: Vec<LockedFile>) -> Result<Option<String>> {
    for file in &files {
        if !file.is_in_place(io).await? {
            return Ok(Some(file.path.clone()));
        }
    }
    Ok(None)
}

async fn lock_beside(io: &Io, target: &str, wait: &mut Wait<'_>) -> Result<LockedFile> {
    let lock_path = format!("{target}.lock");
    let mut opened = io.open_regular(&lock_path, Access::Append, OWNER_ONLY).await;
    if failed_with(&opened, Code::NotFound)
        && wait.options.create_parents
        && let Some(folder) = path::parent(target)
    {
        io.create_dir_all(folder, 0o777, Durability::Flushed).await?;
        io.flush_folder(path::parent(folder).unwrap_or(folder)).await;
        opened = io.open_regular(&lock_path, Access::Append, OWNER_ONLY).await;
    }
    let (file, stat) = opened?;
    // Whoever can open the file can hold the lock.
    if stat.mode != OWNER_ONLY && !io.is_windows() {
        io.log_err(file.set_mode(io, OWNER_ONLY).await);
    }
    while wait.options.behind_own_thread || !file.try_lock(io, wait.options.mode == Mode::Shared).await? {
        let ours = wait.options.own_inodes.0.contains(&stat.inode);
        if ours && wait.options.blocking {
            return Err(wait.deadlock());
        }
        if wait.is_over(io) {
            let why = if ours {
                HELD_BY_THIS_PROCESS
            } else if wait.options.behind_own_thread {
                BEHIND_THIS_THREAD
            } else {
                &format!("a live process holds the kernel's lock on {lock_path}. Wait longer, or end it")
            };
            return Err(wait.timeout(io, why));
        }
        // The kernel keeps no queue for us, so a long wait must not look less often than a short one.
        wait.pause(io, u64::from(1 + io.random() % 8)).await?;
    }
    Ok(LockedFile { _file: file, path: lock_path, inode: stat.inode })
}
