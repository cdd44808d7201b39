//! The interface between the core and the outside world.
//!
//! A host answers each [`Op`] with one system call, or something as close to it as it has. It holds
//! no policy: no retry, no loop over short writes, no opinion on errors.

use std::task::Poll;

use serde::Serialize;
use ts_rs::TS;

use super::error::Code;

/// An open file, by a number that the host chose.
pub type Handle = u32;

/// The outcome of one [`Op`].
pub type Answer = Result<Reply, Code>;

/// A file system, a clock and a source of randomness.
pub trait Host: Send + Sync {
    /// Answers `ops`, one answer each, in order. They are independent and may run side by side.
    ///
    /// A host that cannot answer at once returns `Pending`. Whoever drives the call then gets the
    /// answers and polls again, and the core repeats the same request. No waker is involved.
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>>;

    /// Closes a file, which frees a kernel lock on it. Not an `Op`, because `Drop` cannot wait.
    fn close(&self, file: Handle);

    /// Allows the host to close this file in the background, because that will take long.
    fn allow_late_close(&self, _file: Handle) {}

    /// While this is on, the host answers each op at once, even in an async call. The native host always does.
    fn set_blocking(&self, _blocking: bool) {}

    /// Whether it can make system calls that `node:fs` lacks, such as that of [`Op::TryLock`].
    fn is_native(&self) -> bool;

    /// Whole milliseconds since the epoch.
    fn now(&self) -> u64;

    /// Whole milliseconds since any fixed moment, on a clock that nobody can set.
    fn monotonic(&self) -> u64;

    /// Bits for unique names and jitter. They need not be secret.
    fn random(&self) -> u32;
}

/// How to open a file. No open blocks on a pipe, and none is inherited by a child process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Access {
    /// For reading, through a symbolic link if it is one.
    Read,
    /// For writing, as a new file. `EEXIST` if the name is taken, even by a dangling link.
    Create,
    /// Like `Create`. While it is open, [`Op::IsHeld`] says so, if the host and the file system support that.
    Hold,
    /// For reading and appending, created if missing. `ELOOP` on a symbolic link.
    Append,
    /// For writing from the start of an existing file, which is not truncated.
    Overwrite,
}

/// One request to the host. Each variant names its [`Reply`], or else answers `Done`.
///
/// On WASM it crosses to JavaScript as JSON, with its `bytes` beside it.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(tag = "op", rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are the arguments of the system call of the same name")]
pub enum Op<'a> {
    /// `Opened`. `mode` is for a new file, less the umask.
    Open { path: &'a str, access: Access, mode: u32 },
    /// `Bytes`: at most `len`, and none at the end of the file.
    Read { file: Handle, offset: u64, len: usize },
    /// `Count`, which may be short.
    Write {
        file: Handle,
        #[serde(skip_serializing)]
        #[ts(type = "Uint8Array")]
        bytes: &'a [u8],
    },
    /// `Count`, which may be short: writes a range of `file` to `to`, without a trip through the core.
    Copy { file: Handle, offset: u64, len: u64, to: Handle },
    /// Cuts a file to `len` bytes.
    Truncate { file: Handle, len: u64 },
    /// Waits until a file's content, or a folder's names, are on the disk.
    Flush { file: Handle },
    /// Sets the permission bits, whatever the umask.
    SetMode { file: Handle, mode: u32 },
    /// Does nothing on Windows.
    SetOwner { file: Handle, uid: u32, gid: u32 },
    /// Gives `to` the access control list and extended attributes of `from`. WASM copies the list alone, and
    /// only on Linux. `to` is a handle, because by then its name may be gone, and must not be created again.
    CopyAttributes { from: &'a str, to: Handle },
    /// `Count`: 1 if the kernel's lock was taken, 0 if someone else has it. `ENOTSUP` without one.
    TryLock { file: Handle, shared: bool },
    /// `Count`: 1 if a process of this kernel has the file open with [`Access::Hold`], else 0.
    /// It never says 0 without proof: a host that cannot tell gives an error.
    IsHeld { path: &'a str },
    /// Sets a file's mtime to now.
    Touch { path: &'a str },
    /// Sets an open file's mtime, in epoch milliseconds.
    SetModified { file: Handle, time: u64 },
    /// `Stat`.
    FileStat { file: Handle },
    /// `Stat`, of a symbolic link itself unless `follow`.
    Stat { path: &'a str, follow: bool },
    /// `Entries`, sorted by name. A name that is not UTF-8 is left out.
    List { path: &'a str },
    /// `Bytes`: where the link points.
    ReadLink { path: &'a str },
    /// `Bytes`: the path without symbolic links.
    RealPath { path: &'a str },
    /// Replaces whatever file or link is at `to`.
    Rename { from: &'a str, to: &'a str },
    /// `EEXIST` if `to` is taken.
    Link { from: &'a str, to: &'a str },
    /// Removes a file or a link.
    Unlink { path: &'a str },
    /// Makes one folder. `mode` is less the umask.
    MakeDir { path: &'a str, mode: u32 },
    /// Removes an empty folder.
    RemoveDir { path: &'a str },
    /// `kill(pid, 0)`: `ESRCH` if there is no such process.
    Probe { pid: u32 },
    /// `Time`, or NaN: JavaScript's reading of a date, since only it knows every spelling. For sync calls.
    ParseDate { text: &'a str },
    /// `Bytes`, the digest in hex. Only WASM's host answers: its engine has not optimised our own code yet.
    Sha256 {
        #[serde(skip_serializing)]
        #[ts(type = "Uint8Array")]
        bytes: &'a [u8],
    },
    /// `ABORT_ERR` if the caller's signal ends the wait.
    Sleep { ms: u64 },
}

impl Op<'_> {
    /// The name that Node puts in `error.syscall`.
    pub fn syscall(&self) -> &'static str {
        match self {
            Op::Open { .. } => "open",
            Op::Read { .. } => "read",
            Op::Write { .. } | Op::Copy { .. } => "write",
            Op::Truncate { .. } => "ftruncate",
            Op::Flush { .. } => "fsync",
            Op::SetMode { .. } => "fchmod",
            Op::SetOwner { .. } => "fchown",
            Op::TryLock { .. } | Op::IsHeld { .. } => "flock",
            Op::CopyAttributes { .. } => "setxattr",
            Op::Touch { .. } => "utime",
            Op::SetModified { .. } => "futime",
            Op::FileStat { .. } => "fstat",
            Op::Stat { follow: true, .. } => "stat",
            Op::Stat { follow: false, .. } => "lstat",
            Op::List { .. } => "scandir",
            Op::ReadLink { .. } => "readlink",
            Op::RealPath { .. } => "realpath",
            Op::Rename { .. } => "rename",
            Op::Link { .. } => "link",
            Op::Unlink { .. } => "unlink",
            Op::MakeDir { .. } => "mkdir",
            Op::RemoveDir { .. } => "rmdir",
            Op::Probe { .. } => "kill",
            Op::ParseDate { .. } => "Date",
            Op::Sha256 { .. } => "hash",
            Op::Sleep { .. } => "sleep",
        }
    }
}

/// What a successful [`Op`] gives back.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each `Op` documents its reply")]
pub enum Reply {
    Done,
    Opened(Handle),
    Count(u64),
    Time(f64),
    Bytes(Vec<u8>),
    Stat(Stat),
    Entries(Vec<Entry>),
}

macro_rules! reply_accessors {
    ($($name:ident: $variant:ident($type:ty),)*) => {
        impl Reply {$(
            pub(crate) fn $name(self) -> $type {
                let Self::$variant(value) = self else { panic!("the host gave the wrong kind of reply") };
                value
            }
        )*}
    };
}

reply_accessors! {
    handle: Opened(Handle),
    count: Count(u64),
    time: Time(f64),
    bytes: Bytes(Vec<u8>),
    stat: Stat(Stat),
    entries: Entries(Vec<Entry>),
}

impl Reply {
    /// A path. One that is not UTF-8 is an error, since a lossy conversion would name another file.
    pub(crate) fn path(self) -> Result<String, Code> {
        String::from_utf8(self.bytes()).map_err(|_| Code::IllegalSequence)
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Folder,
    /// A symbolic link, or a junction on Windows.
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The name, without the folder.
    pub name: String,
    /// What it is. A link is not followed.
    pub kind: Kind,
}

/// The parts of `stat(2)` that the core uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stat {
    /// What the file is.
    pub kind: Kind,
    /// Its length in bytes.
    pub size: u64,
    /// When it was last written, in epoch milliseconds.
    pub modified_ms: f64,
    /// Distinguishes it from the other files of its file system, for as long as it is open.
    pub inode: u64,
    /// Its permission bits.
    pub mode: u32,
    /// Its owner.
    pub uid: u32,
    /// Its group.
    pub gid: u32,
}
