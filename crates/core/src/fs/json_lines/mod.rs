//! Reading a file of JSON lines that others write, without a lock, and going on later from where we stopped.
//!
//! This side finds the place and splits the lines. JavaScript parses them, so that each is parsed only once.

mod cursor;
mod search;
mod source;

use std::ops::{ControlFlow, Range};

use serde::Serialize;
use ts_rs::TS;

use self::cursor::{Cursor, Digest, REMEMBERED_LINES};
use self::source::{Source, is_blank, is_finished};
use crate::format::lines::Line;
use crate::sys::{Io, Result};

/// How much text crosses to JavaScript at a time. An async read parses that much between turns of the event loop.
const BLOCK_BYTES: usize = 2 << 20;

/// One pass over a file. It keeps the file open, so a rotation meanwhile does not disturb it.
#[derive(Default)]
pub struct Reader {
    /// `None` if the file is missing.
    source: Option<Source>,
    /// Where the last pass stopped.
    from: Cursor,
    offset: u64,
    /// The start and the digest of the last lines before the place where this pass began.
    earlier: Vec<(u64, Digest)>,
    /// The start and the text of the last lines that it has given. Only those left at its end are hashed.
    given: Vec<(u64, String)>,
    restarted: bool,
}

/// Where a pass stopped.
#[derive(Debug, Serialize, TS)]
pub struct Position {
    next: String,
    offset: u64,
    restarted: bool,
}

impl Reader {
    /// Starts after `from`, which is an earlier `next` or an offset in digits, or else at the newest `limit` entries.
    pub async fn open(io: &Io, path: &str, from: Option<&str>, limit: usize) -> Result<Self> {
        let mut reader = Self { from: Cursor::parse(from.unwrap_or("0"))?, ..Self::default() };
        let Some(source) = Source::open(io, path).await? else { return Ok(reader) };
        let cursor = &reader.from;
        if let Some(earlier) = search::unmoved_lines(io, &source, cursor).await? {
            (reader.offset, reader.earlier) = (cursor.offset, earlier);
        } else {
            let place = match from {
                None => Some(source.start_of_newest(io, limit).await?),
                Some(_) if cursor.file.is_none() => Some(cursor.offset).filter(|&at| at <= source.size),
                Some(_) => search::find_place(io, &source, cursor).await?,
            };
            (reader.offset, reader.restarted) = (place.unwrap_or(0), place.is_none());
            reader.earlier = source.lines_before(io, reader.offset).await?;
        }
        Ok(Self { source: Some(source), ..reader })
    }

    /// Up to `max_lines` more lines, each with a newline, or nothing at the end of the file.
    /// Blank lines are left out, and a line that is too long to read comes as an empty one.
    pub async fn read(&mut self, io: &Io, max_lines: usize) -> Result<String> {
        let Some(source) = &self.source else { return Ok(String::new()) };
        let (mut block, mut lines) = (String::new(), Vec::<(u64, Range<usize>)>::new());
        let unread = self.offset..source.size;
        let mut take = |line: Line<'_>| {
            if !is_finished(&line) {
                return ControlFlow::Break(());
            }
            if !is_blank(&line) {
                if lines.len() == max_lines || block.len() >= BLOCK_BYTES {
                    return ControlFlow::Break(());
                }
                let text = line.text.unwrap_or_default();
                lines.push((line.start, block.len()..block.len() + text.len()));
                block.extend([text, "\n"]);
            }
            self.offset = line.next;
            ControlFlow::Continue(())
        };
        source.scan(io, unread, &mut take).await?;
        let last_lines = lines.split_off(lines.len().saturating_sub(REMEMBERED_LINES));
        self.given.extend(last_lines.into_iter().map(|(start, text)| (start, block[text].to_owned())));
        self.given.drain(..self.given.len().saturating_sub(REMEMBERED_LINES));
        Ok(block)
    }

    /// Ends the pass.
    pub fn close(self) -> Position {
        let mut recent = self.earlier;
        recent.extend(self.given.iter().map(|(start, text)| (*start, Digest::of(text))));
        recent.drain(..recent.len().saturating_sub(REMEMBERED_LINES));
        // A file without lines may be in the middle of a rewrite, so the place is kept as for a missing file.
        let keeps_place = self.restarted && recent.is_empty() && !self.from.lines.is_empty();
        let (cursor, restarted) = match self.source.filter(|_| !keeps_place) {
            None => (self.from, false),
            Some(source) => (Cursor::new(self.offset, source.digest(self.offset), &recent), self.restarted),
        };
        Position { next: cursor.to_string(), offset: cursor.offset, restarted }
    }
}
