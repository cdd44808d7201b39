//! Files of lines: reading from the end, appending, and keeping the newest.

use std::borrow::Cow;
use std::ops::Range;

use crate::file::require_readable_size;
use crate::host::Stat;
use crate::text::{self, Encoding};
use crate::{Code, Error, File, Io, Result};

const FIRST_CHUNK: u64 = 64 << 10;
const LARGEST_CHUNK: u64 = 512 << 10;

/// Walks a file's lines from the last to the first, with one chunk in memory.
pub(crate) struct Backwards<'a> {
    file: &'a File,
    chunk: Vec<u8>,
    chunk_start: u64,
    /// Where the next line ends, or `None` after the first line of the file.
    end: Option<u64>,
}

impl<'a> Backwards<'a> {
    pub(crate) fn new(file: &'a File, size: u64) -> Self {
        Self { file, chunk: Vec::new(), chunk_start: size, end: Some(size) }
    }

    /// Walks `bytes` in the file's stead.
    pub(crate) fn over(file: &'a File, bytes: Vec<u8>) -> Self {
        Self { file, end: Some(bytes.len() as u64), chunk: bytes, chunk_start: 0 }
    }

    /// Where the next line that is not empty lies, without its `\n`.
    pub(crate) async fn next(&mut self, io: &Io) -> Result<Option<Range<u64>>> {
        while let Some(end) = self.end {
            let unread = &self.chunk[..(end - self.chunk_start).min(self.chunk.len() as u64) as usize];
            let start = match memchr::memrchr(b'\n', unread) {
                Some(at) => self.chunk_start + at as u64 + 1,
                None if self.chunk_start == 0 => 0,
                None => {
                    self.read_earlier(io).await?;
                    continue;
                }
            };
            self.end = start.checked_sub(1);
            if start < end && !(start + 1 == end && *self.bytes(io, start..end).await? == *b"\r") {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }

    async fn read_earlier(&mut self, io: &Io) -> Result<()> {
        let len = (self.chunk.len() as u64 * 4).clamp(FIRST_CHUNK, LARGEST_CHUNK).min(self.chunk_start);
        self.chunk_start -= len;
        self.chunk = Vec::new();
        self.chunk = self.file.read_at(io, self.chunk_start, len as usize).await?;
        Ok(())
    }

    /// The content of the line that [`next`](Self::next) has just found.
    pub(crate) async fn bytes(&self, io: &Io, line: Range<u64>) -> Result<Cow<'_, [u8]>> {
        let (start, end) = (line.start - self.chunk_start, line.end - self.chunk_start);
        if end <= self.chunk.len() as u64 {
            return Ok(Cow::Borrowed(&self.chunk[start as usize..end as usize]));
        }
        self.file.read_at(io, line.start, (end - start) as usize).await.map(Cow::Owned)
    }
}

/// The lines to keep of a file, as runs of neighbours.
#[derive(Default)]
pub(crate) struct Kept(Vec<Range<u64>>);

impl Kept {
    /// Adds a line that comes before all those added so far.
    pub(crate) fn prepend(&mut self, line: Range<u64>) {
        match self.0.last_mut() {
            Some(run) if run.start == line.end + 1 => run.start = line.start,
            _ => self.0.push(line),
        }
    }

    /// Writes the lines of `source` to `target`, each with its newline.
    pub(crate) async fn copy(&self, io: &Io, source: &File, target: &File) -> Result<()> {
        for run in self.0.iter().rev() {
            target.copy_from(io, source, run.start, run.end).await?;
            target.write_all(io, b"\n").await?;
        }
        Ok(())
    }

    /// What [`copy`](Self::copy) would write.
    pub(crate) async fn read(&self, io: &Io, source: &File) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for run in self.0.iter().rev() {
            bytes.append(&mut source.read_at(io, run.start, (run.end - run.start) as usize).await?);
            bytes.push(b'\n');
        }
        Ok(bytes)
    }
}

/// What the end of a file asks of the next line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The file is empty or ends in a newline.
    Clean,
    /// A crash or an editor left the last line open. The next must not be glued to it.
    Open,
    /// The file is UTF-16.
    Wide,
}

pub(crate) async fn ending(io: &Io, file: &File, size: u64) -> Result<Ending> {
    let last = file.read_at(io, size.saturating_sub(2), size.min(2) as usize).await?;
    if matches!(last[..], [] | [b'\n'] | [1..=255, b'\n']) {
        return Ok(Ending::Clean);
    }
    Ok(match encoding(io, file).await? {
        Encoding::Utf8 if last.ends_with(b"\n") => Ending::Clean,
        Encoding::Utf8 => Ending::Open,
        _ => Ending::Wide,
    })
}

pub(crate) async fn encoding(io: &Io, file: &File) -> Result<Encoding> {
    Ok(Encoding::detect(&file.read_at(io, 0, 4).await?).0)
}

/// A UTF-16 file in UTF-8. It cannot be split at newline bytes, so it is read whole.
pub(crate) async fn read_wide(io: &Io, file: &File, stat: &Stat, path: &str) -> Result<Vec<u8>> {
    // The limit is on the text, which takes twice its size in UTF-16.
    require_readable_size(stat.size / 2, path).map_err(|_| {
        Error::new(Code::TooLarge, "UTF-16 and larger than 32 MiB; save it as UTF-8").at(path)
    })?;
    Ok(text::decode_log(&file.read_at(io, 0, stat.size as usize).await?).into_owned().into_bytes())
}

/// Appends `line` in one write if the system allows, so that no other writer can get in between.
/// Gives the number of bytes added, and whether they went in one piece.
pub(crate) async fn append(io: &Io, file: &File, ending: Ending, line: &str) -> Result<(u64, bool)> {
    let bytes = [if ending == Ending::Clean { "" } else { "\n" }, line, "\n"].concat();
    let writes = file.write_all(io, bytes.as_bytes()).await?;
    Ok((bytes.len() as u64, writes == 1))
}
