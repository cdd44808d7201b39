//! What the native host does differently on Linux and macOS.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

use codex_pair_core::sys::{Access, Code};
use rustix::buffer::spare_capacity;
use rustix::fs::{FlockOperation, OFlags, flock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

pub fn open(options: &mut OpenOptions, path: &str, access: Access, mode: u32) -> io::Result<File> {
    let no_follow = if access == Access::Append { OFlags::NOFOLLOW } else { OFlags::empty() };
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY | no_follow;
    let file = options.custom_flags(flags.bits() as i32).mode(mode).open(path)?;
    if access == Access::Hold {
        // Where this fails, `is_held` tells.
        _ = flock(&file, FlockOperation::NonBlockingLockExclusive);
    }
    Ok(file)
}

/// The lock that asks is a shared one, so that two who ask do not take each other for the holder.
pub fn is_held(path: &str) -> io::Result<bool> {
    match flock(
        open(File::options().read(true), path, Access::Read, 0)?,
        FlockOperation::NonBlockingLockShared,
    ) {
        Err(Errno::WOULDBLOCK) => Ok(true),
        outcome => Ok(outcome.map(|()| false)?),
    }
}

pub fn read_at(file: &File, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len);
    rustix::io::pread(file, spare_capacity(&mut bytes), offset)?;
    bytes.truncate(len);
    Ok(bytes)
}

pub fn truncate(file: &File, len: u64) -> io::Result<()> {
    file.set_len(len)
}

/// On macOS `sync_all` is F_FULLFSYNC, which not every file system has. Like libuv, this falls back.
pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
        .or_else(|error| if cfg!(target_os = "macos") { Ok(rustix::fs::fsync(file)?) } else { Err(error) })
}

/// Linux keeps a file's access control list in this attribute.
const ACL: &str = "system.posix_acl_access";

/// Only the list decides who gets in, so only it has to be copied. The rest are copied where we may.
pub fn copy_attributes(from: &str, to: &str) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    copy_macos_acl(from, to)?;
    let Ok(names) = xattr::list_deref(from) else { return Ok(()) };
    let names: Vec<_> = names.collect();
    if !names.iter().any(|name| name == ACL) {
        // The new file may have inherited one from its folder.
        _ = xattr::remove(to, ACL);
    }
    // These vouch for the old content.
    for name in names.iter().filter(|name| {
        !["security.capability", "security.ima", "security.evm"].iter().any(|bound| name == bound)
    }) {
        let copied = xattr::get_deref(from, name)
            .and_then(|value| value.map_or(Ok(()), |value| xattr::set(to, name, &value)));
        if name == ACL {
            copied?;
        }
    }
    Ok(())
}

#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn copy_macos_acl(from: &str, to: &str) -> io::Result<()> {
    let (from, to) = (std::ffi::CString::new(from)?, std::ffi::CString::new(to)?);
    // SAFETY: both strings end in a NUL and outlive the call, and the state may be null.
    if unsafe { libc::copyfile(from.as_ptr(), to.as_ptr(), std::ptr::null_mut(), libc::COPYFILE_ACL) } == 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    if error.raw_os_error() == Some(libc::ENOTSUP) { Ok(()) } else { Err(error) }
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn set_owner(file: &File, uid: u32, gid: u32) -> io::Result<()> {
    fchown(file, Some(uid), Some(gid))
}

pub fn create_dir(path: &str, mode: u32) -> io::Result<()> {
    DirBuilder::new().mode(mode).create(path)
}

pub fn probe(pid: u32) -> io::Result<()> {
    Ok(test_kill_process(Pid::from_raw(pid as i32).ok_or(Errno::SRCH)?)?)
}

pub fn stat(path: &str, follow: bool) -> io::Result<(Metadata, u64)> {
    if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }.map(with_inode)
}

pub fn file_stat(file: &File) -> io::Result<(Metadata, u64)> {
    file.metadata().map(with_inode)
}

fn with_inode(metadata: Metadata) -> (Metadata, u64) {
    let inode = metadata.ino();
    (metadata, inode)
}

/// Mode, owner and group.
pub fn ownership(metadata: &Metadata) -> (u32, u32, u32) {
    (metadata.mode() & 0o7777, metadata.uid(), metadata.gid())
}

pub fn code_of(errno: i32) -> Code {
    match nix::errno::Errno::from_raw(errno) {
        // One number with ENOTSUP on Linux, and another on macOS.
        nix::errno::Errno::EOPNOTSUPP => Code::Unsupported,
        other => Code::from_name(&format!("{other:?}")),
    }
}
