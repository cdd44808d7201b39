//! The operating system's lock on `<path>.lock`, as Python's `fcntl.flock` and `flock(1)` take it.
//!
//! The file is never deleted: a waiter may have it open, and would then lock a file that nobody else can find.

use super::wait::{BEHIND_THIS_THREAD, HELD_BY_THIS_PROCESS, Mode, Wait};
use crate::sys::{Access, Code, Durability, File, Io, Result, failed_with, path};

const OWNER_ONLY: u32 = 0o600;

/// The locked files, with their inodes.
pub(super) type Files = Vec<(File, u64)>;

pub(super) async fn acquire(io: &Io, real: &str, wait: &mut Wait<'_>) -> Result<Files> {
    let mut files = vec![lock_beside(io, real, wait).await?];
    // Other programs do not follow a linked file, and lock beside the link.
    if real != wait.path {
        files.push(lock_beside(io, wait.path, wait).await?);
    }
    Ok(files)
}

async fn lock_beside(io: &Io, target: &str, wait: &mut Wait<'_>) -> Result<(File, u64)> {
    let lock_path = format!("{target}.lock");
    let mut opened = io.open_regular(&lock_path, Access::Append, OWNER_ONLY).await;
    if failed_with(&opened, Code::NotFound)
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
    Ok((file, stat.inode))
}
