//! Appending to a file of lines and rotating it, for `appendLine` and the review log alike.
//!
//! A rotation replaces the file by a commit that fails if the lock has been lost. A plain
//! append cannot fail in that way, so the appender asks afterwards whether it still had the lock. If not, someone
//! else's rotation may have missed the line: the caller takes the lock again, and the line is repeated unless the
//! file is still the one that has it. So a line may appear twice, but it is never lost.

use crate::format::{Backwards, Encoding, Ending, Kept, lines};
use crate::owner::Content;
use crate::sys::{Access, Code, File, Io, Result, Stat, failed_with};

/// How long a rotation waits on Windows for a reader to close the file. The next append tries again.
const READER_WAIT_MS: u64 = 25;

/// A lock whose holder can be evicted, and can then no longer replace the file.
pub(crate) trait Lock {
    type Draft;
    /// The error of an evicted holder, after which the caller takes the lock again and starts over.
    const LOST: Code;

    /// Writes the file that is to replace `old`.
    async fn draft(&mut self, io: &Io, path: &str, old: &Stat, content: Content<'_>) -> Result<Self::Draft>;
    async fn commit(&mut self, io: &Io, path: &str, draft: Self::Draft) -> Result<()>;
    /// Fails unless the lock has been held until now.
    async fn confirm(&mut self, io: &Io) -> Result<()>;
}

/// When a file is rotated, and the most that stays of its old lines.
#[derive(Clone, Copy)]
pub(crate) struct Rotation {
    pub(crate) max_bytes: u64,
    pub(crate) keep_lines: usize,
    pub(crate) keep_bytes: u64,
}

/// One line on its way into a file, over as many tries as that takes.
pub(crate) struct Appender<'a> {
    pub(crate) path: &'a str,
    pub(crate) line: &'a str,
    /// The permission bits of a new file.
    pub(crate) mode: u32,
    pub(crate) rotation: Rotation,
    /// For the review log. The line is appended first, so that it lands even if the rotation fails, and so that
    /// `log --follow` finds it in the file that it has open. Writers may go without the lock, so nothing is truncated.
    pub(crate) is_best_effort: bool,
    /// The file that an earlier try wrote to. It stays open, so that no other file can get its inode number.
    pub(crate) written_to: Option<File>,
}

impl Appender<'_> {
    /// One try, under `lock`.
    pub(crate) async fn append<L: Lock>(&mut self, io: &Io, lock: &mut L) -> Result<()> {
        let Self { path, line, rotation, is_best_effort, .. } = *self;
        if let Some(earlier) = &self.written_to
            && earlier.is_at(io, path).await?
        {
            return lock.confirm(io).await;
        }
        self.written_to = None;
        let (mut file, mut stat, mut ending) = self.open(io).await?;
        let new_size = stat.size + u64::from(ending == Ending::Open) + line.len() as u64 + 1;
        let is_full = stat.size > 0 && new_size > rotation.max_bytes;
        if ending == Ending::Wide || (is_full && !is_best_effort) {
            match rotation.apply(io, lock, path, file, Some(line)).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) if [L::LOST, Code::Changed].contains(&error.code()) => return Err(error),
                Err(error) => {
                    let has_reader =
                        io.is_windows() && matches!(error.code(), Code::NotPermitted | Code::Busy);
                    if !(is_best_effort || has_reader && ending != Ending::Wide) {
                        return Err(error);
                    }
                    io.log(&error);
                }
            }
            (file, stat, ending) = self.open(io).await?;
        }
        match lines::append(io, &file, ending, line).await {
            // Between the pieces of a short write, whoever evicted us may have written their own line.
            Ok((_, in_one_piece)) => self.written_to = in_one_piece.then_some(file),
            Err(error) => {
                // Half a line must not stay, but an evicted holder must not cut off the next holder's.
                if !is_best_effort && lock.confirm(io).await.is_ok() {
                    io.log_err(file.truncate_appended(io, &stat).await);
                }
                return Err(error);
            }
        }
        if is_full && is_best_effort {
            let rotated = self.rotate_after_append(io, lock).await;
            // A conversion is a success here, and an eviction shows again in `confirm`.
            if !failed_with(&rotated, Code::Changed) && !failed_with(&rotated, L::LOST) {
                io.log_err(rotated);
            }
        }
        lock.confirm(io).await
    }

    async fn rotate_after_append<L: Lock>(&mut self, io: &Io, lock: &mut L) -> Result<()> {
        // Windows replaces no file that anyone has open.
        self.written_to.take_if(|_| io.is_windows());
        let file = io.open(self.path, Access::Read, 0).await?;
        if self.rotation.apply(io, lock, self.path, file, None).await?
            && let Some(replaced) = &self.written_to
        {
            replaced.allow_late_close();
        }
        Ok(())
    }

    /// Appends without rotating, which could drop the line of whoever has the lock.
    pub(crate) async fn append_unlocked(&self, io: &Io) -> Result<()> {
        let (file, _, ending) = self.open(io).await?;
        lines::append(io, &file, ending, self.line).await.map(drop)
    }

    async fn open(&self, io: &Io) -> Result<(File, Stat, Ending)> {
        let (file, stat) = io.open_regular(self.path, Access::Append, self.mode).await?;
        let ending = lines::ending(io, &file, stat.size).await?;
        Ok((file, stat, ending))
    }
}

impl Rotation {
    /// Replaces `file` by its newest lines and then `line`. `false`, with nothing written, if all of them would stay.
    ///
    /// A UTF-16 file is only converted. A commit may release the lock, so that gives [`Code::Changed`], and the
    /// caller starts over.
    pub(crate) async fn apply<L: Lock>(
        self,
        io: &Io,
        lock: &mut L,
        path: &str,
        file: File,
        line: Option<&str>,
    ) -> Result<bool> {
        let is_utf8 = lines::encoding_of(io, &file).await? == Encoding::Utf8;
        // The size is taken as late as can be, since a writer that takes no lock may have added to the file.
        let stat = file.stat(io).await?;
        if !is_utf8 {
            let converted = lines::read_wide(io, &file, stat.size, path).await?;
            drop(file);
            let draft = lock.draft(io, path, &stat, Content::Bytes(&converted)).await?;
            lock.commit(io, path, draft).await?;
            return Err(Code::Changed.into());
        }
        let Some(kept) = self.newest(io, &file, stat.size).await? else { return Ok(false) };
        let draft = lock.draft(io, path, &stat, Content::Lines(&kept, &file, line)).await?;
        if io.is_windows() {
            // Windows replaces no file that anyone has open.
            drop(file);
            io.limit_retries(Some(READER_WAIT_MS));
        } else {
            file.allow_late_close();
        }
        let committed = lock.commit(io, path, draft).await;
        io.limit_retries(None);
        committed.map(|()| true)
    }

    /// The lines that stay, or `None` if that is the whole file.
    async fn newest(self, io: &Io, file: &File, size: u64) -> Result<Option<Kept>> {
        let (mut lines, mut kept) = (Backwards::new(size), Kept::default());
        let (mut count, mut bytes) = (0, 0);
        while let Some(line) = lines.next(io, file).await? {
            (count, bytes) = (count + 1, bytes + line.end - line.start + 1);
            if count > self.keep_lines || bytes > self.keep_bytes {
                return Ok(Some(kept));
            }
            kept.prepend(line);
        }
        Ok((size > self.keep_bytes).then_some(kept))
    }
}
