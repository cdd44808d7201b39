//! Giving a new file the permissions of the one that it replaces. Where that cannot be done, nobody gains a right.

use super::error::{Code, Result};
use super::file::{File, SETGID, SETUID};
use super::host::Stat;
use super::io::Io;

const OTHERS_READ: u32 = 0o004;
const OWNER_WRITE: u32 = 0o200;

/// `mode`, with no right for the group that others lack.
fn without_group_rights(mode: u32) -> u32 {
    mode & !(0o070 & !(mode << 3))
}

/// The mode to create a file with that is to get `mode` afterwards.
///
/// A private file starts closed to its group, which may be the wrong one: whoever opens it then could read it
/// later. Setting attributes takes the owner's right to write.
pub(crate) fn initial_mode(mode: u32) -> u32 {
    (if mode & OTHERS_READ == 0 { without_group_rights(mode) } else { mode }) & 0o777 | OWNER_WRITE
}

/// Whether the mode alone could give the file's group a right that an access control list (ACL) denies it.
///
/// On Linux the group bits of a file with an ACL are not the group's rights, but the most that any entry grants.
/// A public file in its owner's own group, as umask 002 makes them all, has nobody to keep out.
fn may_hide_acl(io: &Io, file: &Stat) -> bool {
    io.identity().platform == "linux"
        && file.mode != without_group_rights(file.mode)
        && !(file.gid == file.uid && file.mode & OTHERS_READ != 0)
}

impl File {
    /// Gives this file the owner, the attributes and the mode of `old` at `path`. Returns the mode that it set.
    pub(crate) async fn copy_permissions(&self, io: &Io, path: &str, old: &Stat) -> Result<u32> {
        let mut new = self.stat(io).await?;
        if (old.uid, old.gid) != (new.uid, new.gid) {
            // Only root may give a file away, but a member of the group may keep the group.
            if io.log_err(self.set_owner(io, old.uid, old.gid).await).is_none() {
                io.log_err(self.set_owner(io, new.uid, old.gid).await);
            }
            new = self.stat(io).await?;
        }
        let mut mode = if new.uid == old.uid { old.mode } else { old.mode & !SETUID };
        if new.gid != old.gid {
            mode = without_group_rights(mode) & !SETGID;
        }
        // WASM has to start a program for this, so there it is done only where it matters.
        let copies_attributes = io.is_native() || may_hide_acl(io, old);
        if copies_attributes && let Err(error) = self.copy_attributes(io, path).await {
            match error.code() {
                code if code.means_absent() => {}
                // A file system without ACLs, or a system without the tools for them.
                Code::Unsupported => io.log(&error),
                Code::Access | Code::NotPermitted => {
                    io.log(&error);
                    mode = without_group_rights(mode);
                }
                _ => return Err(error),
            }
        }
        // An ACL brings a mode with it.
        if copies_attributes || new.mode != mode {
            self.try_set_mode(io, mode).await?;
        }
        Ok(mode)
    }
}
