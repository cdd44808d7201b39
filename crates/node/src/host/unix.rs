//! What the native host does differently on Linux and macOS.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

use codex_pair_core::sys::{Access, Code, Entry, Kind};
use rustix::buffer::spare_capacity;
use rustix::fs::{Dir, FileType, FlockOperation, Mode, OFlags, flock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use xattr::FileExt;

pub fn open(options: &mut OpenOptions, path: &str, access: Access, mode: u32) -> io::Result<File> {
    let no_follow = if access == Access::Append { OFlags::NOFOLLOW } else { OFlags::empty() };
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY | no_follow;
    let file = options.custom_flags(flags.bits() as i32).mode(mode).open(path)?;
    if access == Access::Hold {
        // A failure shows later, when the core checks the lock with `is_held`.
        _ = flock(&file, FlockOperation::NonBlockingLockExclusive);
    }
    Ok(file)
}

/// The lock that asks is a shared one, so that two who ask do not take each other for the holder.
pub fn is_held(path: &str) -> io::Result<bool> {
    let file = open(File::options().read(true), path, Access::Read, 0)?;
    match flock(&file, FlockOperation::NonBlockingLockShared) {
        Err(Errno::WOULDBLOCK) => Ok(true),
        Err(errno) => Err(errno.into()),
        // Its owner has withdrawn this file since we opened it, and may hold a new one of the same name.
        Ok(()) if file.metadata()?.nlink() == 0 => Err(Errno::NOENT.into()),
        Ok(()) => Ok(false),
    }
}

pub fn read_at(file: &File, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len);
    rustix::io::pread(file, spare_capacity(&mut bytes), offset)?;
    bytes.truncate(len);
    Ok(bytes)
}

/// `fs::read_dir` would panic if closing the folder failed, as it can on a network file system.
pub fn list(path: &str) -> io::Result<Vec<Entry>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let mut entries = Vec::new();
    for entry in Dir::new(rustix::fs::open(std::ffi::CString::new(path)?, flags, Mode::empty())?)? {
        let entry = entry?;
        let Some(name) = entry.file_name().to_str().ok().filter(|name| !matches!(*name, "." | "..")) else {
            continue;
        };
        let kind = match entry.file_type() {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            // Some file systems leave the kind out of a listing, and the name may be gone by the time we ask.
            FileType::Unknown => match fs::symlink_metadata(format!("{path}/{name}")) {
                Ok(metadata) => super::kind_of(metadata.file_type()),
                Err(_) => continue,
            },
            _ => Kind::Special,
        };
        entries.push(Entry { name: name.to_owned(), kind });
    }
    Ok(entries)
}

/// On macOS `sync_all` is F_FULLFSYNC, which not every file system has. Like libuv, this falls back.
pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
        .or_else(|error| if cfg!(target_os = "macos") { Ok(rustix::fs::fsync(file)?) } else { Err(error) })
}

/// Linux keeps a file's access control list in this attribute.
const ACL: &str = "system.posix_acl_access";

/// Attributes that describe the old content, and would be wrong for the new.
const CONTENT_BOUND: [&str; 3] = ["security.capability", "security.ima", "security.evm"];

/// Only a failure to copy the access control list is an error, since only it decides who gets in.
pub fn copy_attributes(from: &str, to: &File) -> io::Result<()> {
    let names: Vec<_> = xattr::list_deref(from).into_iter().flatten().collect();
    let copy = |name: &std::ffi::OsStr| match xattr::get_deref(from, name)? {
        Some(value) => to.set_xattr(name, &value),
        None => Ok(()),
    };
    for name in names.iter().filter(|&name| name != ACL && !CONTENT_BOUND.iter().any(|bound| name == bound)) {
        _ = copy(name);
    }
    // The list comes last, because it may take away our own right to set attributes.
    #[cfg(target_os = "macos")]
    copy_macos_acl(from, to)?;
    if names.iter().any(|name| name == ACL) {
        return copy(ACL.as_ref());
    }
    // The new file may have inherited a list from its folder.
    _ = to.remove_xattr(ACL);
    Ok(())
}

/// `copyfile`, which takes paths, would create a missing destination, and fail if the source were replaced meanwhile.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn copy_macos_acl(from: &str, to: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let from = open(File::options().read(true), from, Access::Read, 0)?;
    // SAFETY: both files are open for the whole call, and the state may be null.
    let status = unsafe {
        libc::fcopyfile(from.as_raw_fd(), to.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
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
