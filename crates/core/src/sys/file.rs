//! An open file, and whole-file reads with their limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::error::{Code, Error, Result, failed_with, if_present};
use super::host::{Access, Handle, Host, Kind, Op, Reply, Stat};
use super::io::Io;

/// The largest file, or line of a log, that is read whole.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) const SETUID: u32 = 0o4000;
pub(super) const SETGID: u32 = 0o2000;

/// Whether a write has to survive a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It is done once the kernel has it.
    Cached,
    /// It is done once the disk has it.
    Flushed,
}

/// An open file. Dropping it closes it.
pub struct File {
    host: Arc<dyn Host>,
    pub(crate) handle: Handle,
    path: String,
    /// The mode that we last gave it, or zero.
    mode: AtomicU32,
}

impl Drop for File {
    fn drop(&mut self) {
        self.host.close(self.handle);
    }
}

impl Io {
    /// Opens `path`. `mode` is for a file that this creates.
    pub async fn open(&self, path: &str, access: Access, mode: u32) -> Result<File> {
        let opened = self.perform(Op::Open { path, access, mode }, path).await;
        if access == Access::Append && failed_with(&opened, Code::Loop) {
            return Err(Error::link_refused(path));
        }
        Ok(File { handle: opened?.handle(), host: self.host.clone(), path: path.to_owned(), mode: 0.into() })
    }

    /// Opens a regular file. A pipe or a device is refused, because reading one may never end.
    pub async fn open_regular(&self, path: &str, access: Access, mode: u32) -> Result<(File, Stat)> {
        let file = self.open(path, access, mode).await?;
        let stat = file.stat(self).await?;
        require_file(stat.kind, path)?;
        Ok((file, stat))
    }

    /// Opens a regular file for reading, or gives `None` if nothing is there.
    pub async fn open_to_read(&self, path: &str) -> Result<Option<(File, Stat)>> {
        if_present(self.open_regular(path, Access::Read, 0).await)
    }

    /// A file's bytes, up to [`MAX_FILE_BYTES`], or `None` if nothing is there.
    pub async fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some((file, stat)) = self.open_to_read(path).await? else { return Ok(None) };
        file.read_all(self, &stat).await.map(Some)
    }

    /// Makes the names in a folder survive a power cut, where the platform can.
    pub async fn flush_folder(&self, path: &str) {
        if !self.is_windows()
            && let Some(folder) = self.log_err(self.open(path, Access::Read, 0).await)
        {
            self.log_err(folder.flush(self).await);
        }
    }
}

/// Whether the file system has no such thing, or a sandbox such as Node's permission model forbids it.
fn is_refusal(code: Code) -> bool {
    matches!(code, Code::Unsupported | Code::NotImplemented | Code::NotPermitted | Code::Access)
}

pub(crate) fn require_file(kind: Kind, path: &str) -> Result<()> {
    match kind {
        Kind::File => Ok(()),
        Kind::Folder => Err(Error::system(Code::IsFolder, "open", path)),
        Kind::Link => Err(Error::link_refused(path)),
        Kind::Special => Err(Error::new(Code::Invalid, "a pipe or a device, not a file").at(path)),
    }
}

pub(crate) fn require_readable_size(size: u64, path: &str) -> Result<()> {
    if size > MAX_FILE_BYTES {
        return Err(Error::new(Code::TooLarge, "larger than the limit of 16 MiB").at(path));
    }
    Ok(())
}

impl File {
    async fn perform(&self, io: &Io, op: Op<'_>) -> Result<Reply> {
        io.perform(op, &self.path).await
    }

    /// Lets the host close it in the background. Closing a replaced file frees its blocks, which takes milliseconds.
    pub(crate) fn allow_late_close(&self) {
        self.host.allow_late_close(self.handle);
    }

    /// The file as it is now.
    pub async fn stat(&self, io: &Io) -> Result<Stat> {
        self.perform(io, Op::FileStat { file: self.handle }).await.map(Reply::stat)
    }

    /// Whether `path` still names this file. It has to stay open, or its inode number could go to another.
    pub(crate) async fn is_at(&self, io: &Io, path: &str) -> Result<bool> {
        let (open, named) = (self.stat(io).await?, io.lstat(path).await?);
        Ok(named.is_some_and(|named| (named.inode, named.size) == (open.inode, open.size)))
    }

    /// One read, which may be short.
    pub(crate) async fn read_some(&self, io: &Io, offset: u64, len: usize) -> Result<Vec<u8>> {
        self.perform(io, Op::Read { file: self.handle, offset, len }).await.map(Reply::bytes)
    }

    /// `len` bytes from `offset`, or fewer where the file ends.
    pub async fn read_at(&self, io: &Io, offset: u64, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < len {
            let more = self.read_some(io, offset + bytes.len() as u64, len - bytes.len()).await?;
            if more.is_empty() {
                break;
            } else if bytes.is_empty() {
                bytes = more;
            } else {
                bytes.reserve_exact(len - bytes.len());
                bytes.extend_from_slice(&more);
            }
        }
        Ok(bytes)
    }

    /// The whole file, which is refused unread if it is over [`MAX_FILE_BYTES`].
    pub async fn read_all(&self, io: &Io, stat: &Stat) -> Result<Vec<u8>> {
        require_readable_size(stat.size, &self.path)?;
        self.read_at(io, 0, stat.size as usize).await
    }

    /// Writes every byte, and returns how many writes that took.
    pub async fn write_all(&self, io: &Io, mut bytes: &[u8]) -> Result<u32> {
        let mut writes = 0;
        while !bytes.is_empty() {
            let count = self.progress(self.perform(io, Op::Write { file: self.handle, bytes }).await?)?;
            bytes = &bytes[count as usize..];
            writes += 1;
        }
        self.restore_mode(io).await.map(|()| writes)
    }

    /// Writes a range of `source` to this file.
    pub async fn copy_from(&self, io: &Io, source: &File, mut offset: u64, end: u64) -> Result<()> {
        while offset < end {
            let op = Op::Copy { file: source.handle, offset, len: end - offset, to: self.handle };
            offset += self.progress(self.perform(io, op).await?)?;
        }
        self.restore_mode(io).await
    }

    /// A write by anyone but root clears the setuid and setgid bits.
    async fn restore_mode(&self, io: &Io) -> Result<()> {
        let mode = self.mode.load(Relaxed);
        if mode & (SETUID | SETGID) == 0 { Ok(()) } else { self.try_set_mode(io, mode).await }
    }

    fn progress(&self, reply: Reply) -> Result<u64> {
        match reply.count() {
            0 => Err(Error::system(Code::Io, "write", &self.path)),
            count => Ok(count),
        }
    }

    pub(crate) async fn truncate(&self, io: &Io, len: u64) -> Result<()> {
        self.perform(io, Op::Truncate { file: self.handle, len }).await?;
        self.restore_mode(io).await
    }

    /// Cuts a file that is open for appending back to its size `before`.
    pub(crate) async fn truncate_appended(&self, io: &Io, before: &Stat) -> Result<()> {
        // On Windows a handle that appends has no right to truncate.
        let (file, stat) = io.open_regular(&self.path, Access::Overwrite, 0).await?;
        if stat.inode == before.inode { file.truncate(io, before.size).await } else { Ok(()) }
    }

    /// Waits until the content is on the disk. A file system or a sandbox that will not do that is no error.
    pub async fn flush(&self, io: &Io) -> Result<()> {
        match self.perform(io, Op::Flush { file: self.handle }).await {
            Err(error)
                if !is_refusal(error.code())
                    && !matches!(error.code(), Code::Invalid | Code::NotTerminal) =>
            {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// Sets the mtime, rounded up to a whole millisecond.
    pub(crate) async fn set_modified(&self, io: &Io, epoch_ms: f64) -> Result<()> {
        self.perform(io, Op::SetModified { file: self.handle, time: epoch_ms.ceil() as u64 }).await.map(drop)
    }

    /// Sets the permission bits, whatever the umask.
    pub async fn set_mode(&self, io: &Io, mode: u32) -> Result<()> {
        self.mode.store(mode, Relaxed);
        self.perform(io, Op::SetMode { file: self.handle, mode }).await.map(drop)
    }

    pub(crate) async fn set_owner(&self, io: &Io, uid: u32, gid: u32) -> Result<()> {
        self.perform(io, Op::SetOwner { file: self.handle, uid, gid }).await.map(drop)
    }

    /// Gives this file a mode, as far as we are allowed to and the file system has one.
    pub(crate) async fn try_set_mode(&self, io: &Io, mode: u32) -> Result<()> {
        match self.set_mode(io, mode).await {
            Err(error) if !is_refusal(error.code()) => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) async fn copy_attributes(&self, io: &Io, from: &str) -> Result<()> {
        io.perform(Op::CopyAttributes { from, to: self.handle }, from).await.map(drop)
    }

    pub(crate) async fn try_lock(&self, io: &Io, shared: bool) -> Result<bool> {
        Ok(self.perform(io, Op::TryLock { file: self.handle, shared }).await?.count() == 1)
    }
}
