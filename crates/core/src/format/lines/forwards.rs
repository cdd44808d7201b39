//! Reading lines from the start of a file, with one chunk in memory.

use std::ops::{ControlFlow, Range};

use crate::format::text::Encoding;
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// Even, so that no code unit of UTF-16 is split. Small, because on WASM each read leaves that much garbage.
const CHUNK_BYTES: usize = 64 << 10;

/// One line, which a CR or an LF ends.
pub(crate) struct Line<'a> {
    /// `None` if it is over [`MAX_FILE_BYTES`].
    pub(crate) text: Option<&'a str>,
    /// Whether anything but the end of the file ends it.
    pub(crate) is_closed: bool,
    /// Where the next line starts.
    pub(crate) next: u64,
}

/// Calls `visit` with each line of the file, if there is one. A line over [`MAX_FILE_BYTES`] is skipped.
pub async fn for_each(io: &Io, path: &str, mut visit: impl FnMut(&str)) -> Result<()> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    let visit = |line: Line<'_>| {
        match line.text {
            Some(text) => visit(text),
            None => io.log(&Error::new(Code::TooLarge, "skipped a line of over 16 MiB").at(path)),
        }
        ControlFlow::Continue(())
    };
    scan(io, &file, 0..stat.size, Encoding::Utf8, visit).await
}

/// Calls `visit` with each line in `range`, which starts after a line in `encoding`, until it breaks.
pub(crate) async fn scan(
    io: &Io,
    file: &File,
    range: Range<u64>,
    mut encoding: Encoding,
    mut visit: impl FnMut(Line<'_>) -> ControlFlow<()>,
) -> Result<()> {
    let (mut start, mut offset) = (range.start, range.start);
    while offset < range.end {
        let chunk = file.read_at(io, offset, CHUNK_BYTES).await?;
        let is_last = chunk.len() < CHUNK_BYTES || offset + chunk.len() as u64 >= range.end;
        let mut at = 0;
        // A line's first four bytes tell its encoding, so one that starts later waits for the next chunk.
        while at < chunk.len() && (is_last || at + 4 <= chunk.len()) {
            if start == offset + at as u64 {
                let mark;
                // Only the file's own start has a mark that UTF-16 would take for text.
                (encoding, mark) = if start == 0 { Encoding::Utf8 } else { encoding }.of_line(&chunk[at..]);
                (start, at) = (start + mark as u64, at + mark);
            }
            let rest = &chunk[at..];
            let line_end = encoding.line_end(rest);
            let is_closed = line_end.is_some();
            let Some(end) = line_end.or(is_last.then_some(rest.len()..rest.len())) else {
                at += rest.len() & !1;
                break;
            };
            let spanning;
            let bytes = if start < offset {
                spanning = reread(io, file, start..offset + (at + end.start) as u64).await?;
                spanning.as_deref()
            } else {
                Some(&rest[..end.start])
            };
            at += end.end;
            start = offset + at as u64;
            let text = bytes.map(|bytes| encoding.decode(bytes));
            if visit(Line { text: text.as_deref(), is_closed, next: start }).is_break() {
                return Ok(());
            }
        }
        offset = if is_last { range.end } else { offset + at as u64 };
    }
    Ok(())
}

/// A line that spans chunks. It is read only once its length is known, so an endless one takes no memory.
async fn reread(io: &Io, file: &File, line: Range<u64>) -> Result<Option<Vec<u8>>> {
    let len = line.end.saturating_sub(line.start);
    if len > MAX_FILE_BYTES {
        return Ok(None);
    }
    file.read_at(io, line.start, len as usize).await.map(Some)
}
