//! A file as it was read, for a rewrite that must not overwrite what another program saved meanwhile.
//!
//! Agents, editors and the Python hooks take no lock of ours. Some replace the file, and some truncate it and
//! then write. So a rewrite compares the file with its snapshot just before the rename, and starts again if the
//! two differ. A save between that comparison and the rename is still lost: no system call does both at once.

use crate::sys::{Blocking, Code, Error, Io, Result, Stat, Stopwatch, failed_with};

/// How long another program may take from truncating or removing a file to having written it again.
const SAVE_MS: u64 = 200;
const POLL_MS: u64 = 5;
/// How long a rewrite keeps starting again.
const RETRY_MS: u64 = 10_000;
const COMPARE_BYTES: usize = 1 << 20;

/// A file's content, or the fact that it was missing.
pub struct Snapshot {
    bytes: Vec<u8>,
    stat: Option<Stat>,
}

impl Snapshot {
    /// Reads a file. One past `max_bytes` is refused unread.
    pub async fn read(io: &Io, path: &str, max_bytes: u64) -> Result<Self> {
        let Some((file, stat)) = io.open_to_read(path).await? else {
            return Ok(Self { bytes: Vec::new(), stat: None });
        };
        if stat.size > max_bytes {
            let cause = format!("larger than the limit of {} MiB", max_bytes >> 20);
            return Err(Error::new(Code::TooLarge, &cause).at(path));
        }
        Ok(Self { bytes: file.read_at(io, 0, stat.size as usize).await?, stat: Some(stat) })
    }

    /// Reads a file and calls `parse` on it, and does so again while another program may be half-way through
    /// saving it: it is empty or `parse` fails with `EBADJSON`, and it was not written long ago.
    pub async fn read_settled<T>(
        io: &Io,
        path: &str,
        max_bytes: u64,
        parse: impl Fn(&Self) -> Result<T>,
    ) -> Result<(Self, Result<T>)> {
        let mut stopwatch = Stopwatch::start(io);
        loop {
            let file = Self::read(io, path, max_bytes).await?;
            let is_old = file.stat.is_some_and(|stat| io.now() as f64 - stat.modified_ms > SAVE_MS as f64);
            let parsed = parse(&file);
            let is_incomplete =
                (file.exists() && file.bytes.is_empty()) || failed_with(&parsed, Code::BadJson);
            if !is_incomplete || is_old || stopwatch.elapsed_ms(io) > SAVE_MS {
                return Ok((file, parsed));
            }
            stopwatch.sleep(io, POLL_MS).await?;
        }
    }

    /// The content, which is empty for a missing file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether the file was there.
    pub fn exists(&self) -> bool {
        self.stat.is_some()
    }

    /// Fails with [`Code::Changed`] unless the file at `path` still has this content. Rename before dropping the result.
    pub(super) async fn check<'a>(&self, io: &'a Io, path: &str) -> Result<Blocking<'a>> {
        // Timestamps are too coarse to show every write, so the bytes are compared. The `stat`s before and after
        // that show a write during the comparison.
        let version = |stat: Stat| (stat.inode, stat.size, stat.modified_ms);
        let (before, opened) = (io.stat(path).await?, io.open_to_read(path).await?);
        let size = self.stat.map(|_| self.bytes.len() as u64);
        if before.map(|stat| stat.size) != size || opened.is_some() != self.exists() {
            return Err(Code::Changed.into());
        }
        if let Some((file, _)) = &opened {
            for (index, chunk) in self.bytes.chunks(COMPARE_BYTES).enumerate() {
                if file.read_at(io, (index * COMPARE_BYTES) as u64, chunk.len()).await? != chunk {
                    return Err(Code::Changed.into());
                }
            }
        }
        // The file is still open, so a replacement cannot have got its inode number.
        let blocking = io.blocking();
        let is_same = io.stat(path).await?.map(version) == before.map(version);
        is_same.then_some(blocking).ok_or(Code::Changed.into())
    }
}

/// Repeats a read-modify-write `attempt` for as long as it fails with [`Code::Changed`], up to ten seconds.
pub async fn retry_while_changed<T, F: Future<Output = Result<T>>>(
    io: &Io,
    attempt: impl Fn() -> F,
) -> Result<T> {
    let mut stopwatch = Stopwatch::start(io);
    loop {
        let outcome = attempt().await;
        if !failed_with(&outcome, Code::Changed) || stopwatch.elapsed_ms(io) > RETRY_MS {
            return outcome;
        }
        stopwatch.sleep(io, 1).await?;
    }
}
