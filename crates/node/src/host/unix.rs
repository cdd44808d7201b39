//! What the native host does differently on Linux and macOS.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

use codex_pair_core::Code;
use codex_pair_core::host::Access;
use rustix::buffer::spare_capacity;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

pub fn open(options: &mut OpenOptions, path: &str, access: Access, mode: u32) -> io::Result<File> {
    let no_follow = if access == Access::Append { OFlags::NOFOLLOW } else { OFlags::empty() };
    options.custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY | no_follow).bits() as i32).mode(mode).open(path)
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

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn set_owner(file: &File, uid: u32, gid: u32) -> io::Result<()> {
    fchown(file, Some(uid), Some(gid))
}

pub fn make_dir(path: &str, mode: u32) -> io::Result<()> {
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
    match Errno::from_raw_os_error(errno) {
        Errno::ACCESS => Code::Access,
        Errno::AGAIN => Code::Again,
        Errno::BADF => Code::BadDescriptor,
        Errno::BUSY => Code::Busy,
        Errno::DQUOT => Code::Quota,
        Errno::EXIST => Code::Exists,
        Errno::FBIG => Code::TooLarge,
        Errno::INTR => Code::Interrupted,
        Errno::INVAL => Code::Invalid,
        Errno::IO => Code::Io,
        Errno::ISDIR => Code::IsFolder,
        Errno::LOOP => Code::Loop,
        Errno::MFILE => Code::ProcessFiles,
        Errno::MLINK => Code::TooManyLinks,
        Errno::NAMETOOLONG => Code::NameTooLong,
        Errno::NFILE => Code::SystemFiles,
        Errno::NODEV => Code::NoDevice,
        Errno::NOENT => Code::NotFound,
        Errno::NOLCK => Code::NoLocks,
        Errno::NOMEM => Code::NoMemory,
        Errno::NOSPC => Code::NoSpace,
        Errno::NOSYS => Code::NotImplemented,
        Errno::NOTDIR => Code::NotFolder,
        Errno::NOTEMPTY => Code::NotEmpty,
        Errno::NXIO => Code::NoAddress,
        Errno::PERM => Code::NotPermitted,
        Errno::ROFS => Code::ReadOnly,
        Errno::SRCH => Code::NoProcess,
        Errno::STALE => Code::Stale,
        Errno::TIMEDOUT => Code::TimedOut,
        Errno::TXTBSY => Code::TextBusy,
        Errno::XDEV => Code::CrossDevice,
        // One number on Linux, two on macOS.
        errno if errno == Errno::NOTSUP || errno == Errno::OPNOTSUPP => Code::Unsupported,
        _ => Code::Unknown,
    }
}
