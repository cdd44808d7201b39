//! Reading JSON Lines that others write, without a lock.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use serde::Serialize;
use ts_rs::TS;

use crate::format::lines::{self, Line};
use crate::format::{Backwards, Encoding, Json, JsonBuf};
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// Entries are never rewritten, so they may nest far deeper than a document.
const MAX_DEPTH: usize = 1000;
/// What one call may give, well below the longest string that JavaScript has.
const MAX_PAGE_BYTES: usize = 128 << 20;

/// A stretch of a file of JSON lines.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    #[ts(as = "Vec<JsonBuf>")]
    entries: VecDeque<JsonBuf>,
    damaged_lines: u64,
    /// The offset at which the next stretch starts.
    next: u64,
}

/// The first `limit` entries after offset `from`, or without it the newest `limit`.
pub async fn read_json_lines(io: &Io, path: &str, limit: usize, from: Option<u64>) -> Result<Page> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(Page::default()) };
    let encoding = lines::encoding_of(io, &file).await?;
    let start = match from {
        Some(from) if from <= stat.size => from,
        // UTF-16 cannot be read from its end.
        None if encoding == Encoding::Utf8 && (limit as u64) < stat.size => {
            start_of_newest(io, &file, stat.size, limit).await?
        }
        _ => 0,
    };
    let page = Page { next: start, ..Page::default() };
    let mut reader = Reader { page, limit, keeps_newest: from.is_none(), damage: VecDeque::new(), bytes: 0 };
    lines::scan(io, &file, start..stat.size, encoding, &mut |line| reader.take(&line)).await?;
    reader.finish().map_err(|error| error.at(path))
}

fn entry(line: &str) -> Option<Json<'_>> {
    Json::parse_within(line, MAX_DEPTH).ok()
}

/// Where the oldest of the newest `limit` entries starts. For none, it is the last line, which may be open.
async fn start_of_newest(io: &Io, file: &File, size: u64, limit: usize) -> Result<u64> {
    let (mut lines, mut found, mut bytes) = (Backwards::new(size), 0, 0);
    while let Some(line) = lines.next(io, file).await? {
        let len = line.end - line.start;
        if len <= MAX_FILE_BYTES
            && entry(&crate::format::text::decode(&lines.bytes(io, file, line.clone()).await?)).is_some()
        {
            (found, bytes) = (found + 1, bytes + len);
        }
        if found >= limit || bytes > 2 * MAX_PAGE_BYTES as u64 {
            return Ok(line.start);
        }
    }
    Ok(0)
}

struct Reader {
    page: Page,
    limit: usize,
    /// Past the limit it drops the oldest entry, where otherwise it would stop.
    keeps_newest: bool,
    /// How many damaged lines came before each entry of the page.
    damage: VecDeque<u64>,
    bytes: usize,
}

impl Reader {
    fn take(&mut self, line: &Line<'_>) -> ControlFlow<()> {
        let is_blank = line.text.is_some_and(|text| text.trim_ascii().is_empty());
        let is_full = !self.keeps_newest && self.page.entries.len() == self.limit;
        if !is_blank && is_full || self.bytes > MAX_PAGE_BYTES {
            return ControlFlow::Break(());
        }
        match line.text.filter(|_| !is_blank).and_then(entry) {
            Some(entry) => self.keep(entry),
            // Its writer may not have finished.
            None if !line.is_closed => return ControlFlow::Break(()),
            None => self.page.damaged_lines += u64::from(!is_blank),
        }
        self.page.next = line.next;
        ControlFlow::Continue(())
    }

    fn keep(&mut self, entry: Json<'_>) {
        self.bytes += entry.text().len();
        self.page.entries.push_back(entry.to_buf());
        self.damage.push_back(self.page.damaged_lines);
        if self.page.entries.len() > self.limit {
            self.bytes -= self.page.entries.pop_front().map_or(0, |oldest| oldest.text().len());
            self.damage.pop_front();
        }
    }

    fn finish(mut self) -> Result<Page> {
        if self.bytes > MAX_PAGE_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                "over 128 MiB of entries in one call; pass a smaller limit",
            ));
        }
        if self.keeps_newest && self.page.entries.len() == self.limit {
            self.page.damaged_lines -= self.damage.front().copied().unwrap_or(self.page.damaged_lines);
        }
        Ok(self.page)
    }
}
