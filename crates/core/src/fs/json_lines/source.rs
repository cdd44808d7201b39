//! An open file of lines, and the ways to look back from a place in it.

use std::ops::{ControlFlow, Range};

use serde_json::value::RawValue;

use super::cursor::{Digest, REMEMBERED_LINES};
use crate::format::Encoding;
use crate::format::lines::{self, Line};
use crate::sys::{File, Io, MAX_FILE_BYTES, Result};

/// How much of a file's start goes into its digest.
const HEAD_BYTES: usize = 256;
const FIRST_WINDOW_BYTES: u64 = 32 << 10;
/// How far back we look for lines to remember.
const MAX_LOOKBACK_BYTES: u64 = 2 * MAX_FILE_BYTES;

pub(super) struct Source {
    file: File,
    inode: u64,
    head: Vec<u8>,
    /// The size when it was opened. What is appended later is for the next pass.
    pub(super) size: u64,
}

impl Source {
    pub(super) async fn open(io: &Io, path: &str) -> Result<Option<Self>> {
        let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(None) };
        let head = file.read_at(io, 0, stat.size.min(HEAD_BYTES as u64) as usize).await?;
        Ok(Some(Self { file, inode: stat.inode, head, size: stat.size }))
    }

    /// Changes when the file is replaced or loses its start, but not when it changes after `offset`.
    pub(super) fn digest(&self, offset: u64) -> Digest {
        let head = &self.head[..offset.min(self.head.len() as u64) as usize];
        Digest::of([&self.inode.to_le_bytes(), head].concat())
    }

    pub(super) async fn scan(
        &self,
        io: &Io,
        range: Range<u64>,
        visit: &mut (dyn FnMut(Line<'_>) -> ControlFlow<()> + Send),
    ) -> Result<()> {
        lines::scan(io, &self.file, range, Encoding::detect(&self.head).0, visit).await
    }

    /// The start and the digest of each line in `range` that is not blank.
    pub(super) async fn digests(&self, io: &Io, range: Range<u64>) -> Result<Vec<(u64, Digest)>> {
        let mut found = Vec::new();
        let mut add = |line: Line<'_>| {
            if !is_blank(&line) {
                found.push((line.start, Digest::of(line.text.unwrap_or_default())));
            }
            ControlFlow::Continue(())
        };
        self.scan(io, range, &mut add).await?;
        Ok(found)
    }

    /// The [`digests`](Self::digests) of the lines that a cursor at `offset` remembers.
    pub(super) async fn lines_before(&self, io: &Io, offset: u64) -> Result<Vec<(u64, Digest)>> {
        let within = offset.saturating_sub(MAX_LOOKBACK_BYTES)..offset;
        let start = self.start_of_last(io, REMEMBERED_LINES, within, |line| !is_blank(line)).await?;
        self.digests(io, start..offset).await
    }

    /// Where the oldest of the newest `limit` entries starts.
    pub(super) async fn start_of_newest(&self, io: &Io, limit: usize) -> Result<u64> {
        if limit as u64 >= self.size {
            return Ok(0);
        } else if limit > 0 {
            return self.start_of_last(io, limit, 0..self.size, is_entry).await;
        }
        let mut place = self.start_of_last(io, 1, 0..self.size, |_| true).await?;
        let last_line = place..self.size;
        let mut pass = |line: Line<'_>| {
            if is_finished(&line) {
                place = line.next;
            }
            ControlFlow::Continue(())
        };
        self.scan(io, last_line, &mut pass).await?;
        Ok(place)
    }

    /// Where the last `count` wanted lines in `within` start, or its first whole line if there are fewer.
    /// It reads forwards through one window after another, each earlier than the last, since that works in UTF-16 too.
    async fn start_of_last(
        &self,
        io: &Io,
        mut count: usize,
        within: Range<u64>,
        wanted: fn(&Line<'_>) -> bool,
    ) -> Result<u64> {
        let (mut end, mut window_bytes) = (within.end, FIRST_WINDOW_BYTES);
        loop {
            let start = end.saturating_sub(window_bytes).max(within.start) / 2 * 2;
            let (mut first_line, mut starts) = (end, Vec::new());
            let mut note = |line: Line<'_>| {
                // The window may begin in the middle of a line.
                if line.start > start || start == 0 {
                    first_line = first_line.min(line.start);
                    starts.extend(wanted(&line).then_some(line.start));
                }
                ControlFlow::Continue(())
            };
            self.scan(io, start..end, &mut note).await?;
            if starts.len() >= count {
                return Ok(starts[starts.len() - count]);
            } else if start <= within.start {
                return Ok(first_line);
            } else if first_line == end {
                window_bytes *= 2;
            }
            (count, end) = (count - starts.len(), first_line);
        }
    }
}

pub(super) fn is_blank(line: &Line<'_>) -> bool {
    line.text.is_some_and(|text| text.trim_ascii_start().is_empty())
}

/// Like `JSON.parse`, this accepts any depth.
fn is_entry(line: &Line<'_>) -> bool {
    line.text.is_some_and(|text| serde_json::from_str::<&RawValue>(text).is_ok())
}

/// A last line that has no line break and does not parse may still be being written.
pub(super) fn is_finished(line: &Line<'_>) -> bool {
    line.is_closed || is_entry(line)
}
