//! Reading lines from the end of a file.

use std::borrow::Cow;
use std::ops::Range;

use crate::sys::{File, Io, Result};

const FIRST_CHUNK: u64 = 16 << 10;
const LARGEST_CHUNK: u64 = 512 << 10;

/// Walks a file's lines from the last to the first, with one chunk in memory.
pub(crate) struct Backwards {
    chunk: Vec<u8>,
    chunk_start: u64,
    /// Where the next line ends, or `None` after the first line of the file.
    end: Option<u64>,
}

impl Backwards {
    pub(crate) fn new(size: u64) -> Self {
        Self { chunk: Vec::new(), chunk_start: size, end: Some(size) }
    }

    /// Walks `bytes` instead of the file.
    pub(crate) fn over(bytes: Vec<u8>) -> Self {
        Self { end: Some(bytes.len() as u64), chunk: bytes, chunk_start: 0 }
    }

    /// Where the next line that is not empty lies, without its `\n`.
    pub(crate) async fn next(&mut self, io: &Io, file: &File) -> Result<Option<Range<u64>>> {
        while let Some(end) = self.end {
            let unread = &self.chunk[..(end - self.chunk_start).min(self.chunk.len() as u64) as usize];
            let start = match memchr::memrchr(b'\n', unread) {
                Some(at) => self.chunk_start + at as u64 + 1,
                None if self.chunk_start == 0 => 0,
                None => {
                    self.read_earlier(io, file).await?;
                    continue;
                }
            };
            self.end = start.checked_sub(1);
            if start < end && !(start + 1 == end && *self.bytes(io, file, start..end).await? == *b"\r") {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }

    async fn read_earlier(&mut self, io: &Io, file: &File) -> Result<()> {
        let len = (self.chunk.len() as u64 * 4).clamp(FIRST_CHUNK, LARGEST_CHUNK).min(self.chunk_start);
        self.chunk_start -= len;
        self.chunk = Vec::new();
        self.chunk = file.read_at(io, self.chunk_start, len as usize).await?;
        Ok(())
    }

    /// The content of the line that [`next`](Self::next) has just found.
    pub(crate) async fn bytes(&self, io: &Io, file: &File, line: Range<u64>) -> Result<Cow<'_, [u8]>> {
        let (start, end) = (line.start - self.chunk_start, line.end - self.chunk_start);
        if end <= self.chunk.len() as u64 {
            return Ok(Cow::Borrowed(&self.chunk[start as usize..end as usize]));
        }
        file.read_at(io, line.start, (end - start) as usize).await.map(Cow::Owned)
    }
}
