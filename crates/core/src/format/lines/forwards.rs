//! Reading lines from the start of a file, with one chunk in memory.

use std::ops::{ControlFlow, Range};

use super::encoding::{encoding_of, utf16_end};
use crate::format::text::Encoding;
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// Even, so that no code unit of UTF-16 is split. On WASM each read is a trip to JavaScript, which argues for
/// a large chunk, and leaves that much garbage, which argues for a small one.
const CHUNK_BYTES: u64 = 256 << 10;

/// One line, which a CR or an LF ends.
pub(crate) struct Line<'a> {
    /// `None` if it is over [`MAX_FILE_BYTES`].
    pub(crate) text: Option<&'a str>,
    /// `false` for a last line that has no line break yet.
    pub(crate) is_closed: bool,
    /// Where it starts.
    pub(crate) start: u64,
    /// Where the next line starts.
    pub(crate) next: u64,
}

/// Calls `visit` with each line of the file, if there is one. A line over [`MAX_FILE_BYTES`] is skipped.
pub async fn for_each(io: &Io, path: &str, mut visit: impl FnMut(&str) + Send) -> Result<()> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    let mut visit = |line: Line<'_>| {
        match line.text {
            Some(text) => visit(text),
            None => io.log(&Error::new(Code::TooLarge, "skipped a line of over 16 MiB").at(path)),
        }
        ControlFlow::Continue(())
    };
    scan(io, &file, 0..stat.size, encoding_of(io, &file).await?, &mut visit).await
}

/// Calls `visit` with each line in `range` of a file in `encoding`, until it breaks.
pub(crate) async fn scan(
    io: &Io,
    file: &File,
    range: Range<u64>,
    encoding: Encoding,
    visit: &mut (dyn FnMut(Line<'_>) -> ControlFlow<()> + Send),
) -> Result<()> {
    let utf8_start = match encoding {
        Encoding::Utf8 => range.start,
        _ => utf16_end(io, file, range.end).await?.max(range.start),
    };
    // Half a code unit is still being written, and no line may end between its bytes.
    let utf16 = range.start..utf8_start / 2 * 2;
    for (part, encoding) in [(utf16, encoding), (utf8_start..range.end, Encoding::Utf8)] {
        let (mut start, mut offset) = (part.start, part.start);
        while offset < part.end {
            let len = CHUNK_BYTES.min(part.end - offset);
            let chunk = file.read_at(io, offset, len as usize).await?;
            let is_last = (chunk.len() as u64) < len || offset + len == part.end;
            let mut at = 0;
            while at < chunk.len() {
                let rest = &chunk[at..];
                let line_break = find_line_break(encoding, rest);
                let is_closed =
                    line_break.is_some() || (encoding != Encoding::Utf8 && utf8_start < range.end);
                let Some(end) = line_break.or(is_last.then_some(rest.len()..rest.len())) else { break };
                let spanning;
                let bytes = if start < offset {
                    spanning = reread(io, file, start..offset + end.start as u64).await?;
                    spanning.as_deref()
                } else {
                    Some(&rest[..end.start])
                };
                at += end.end;
                let (decoded, next) = (bytes.map(|bytes| encoding.decode(bytes)), offset + at as u64);
                // Files that were joined with `cat` have byte order marks in the middle too.
                let text = decoded.as_deref().map(|text| text.trim_start_matches('\u{feff}'));
                if visit(Line { text, is_closed, start, next }).is_break() {
                    return Ok(());
                }
                start = next;
            }
            // The next chunk begins with the line that this one cut, unless that line is longer than a chunk.
            offset = match is_last {
                true => part.end,
                false if start > offset => start,
                false => offset + len,
            };
        }
    }
    Ok(())
}

/// Where the first CR or LF lies.
fn find_line_break(encoding: Encoding, bytes: &[u8]) -> Option<Range<usize>> {
    if encoding == Encoding::Utf8 {
        return memchr::memchr2(b'\n', b'\r', bytes).map(|at| at..at + 1);
    }
    let is_break = |&pair| matches!(u8::try_from(encoding.unit(pair)), Ok(b'\n' | b'\r'));
    bytes.as_chunks().0.iter().position(is_break).map(|at| 2 * at..2 * at + 2)
}

/// A line that spans chunks. It is read only once its length is known, so an endless one takes no memory.
async fn reread(io: &Io, file: &File, line: Range<u64>) -> Result<Option<Vec<u8>>> {
    let len = line.end - line.start;
    if len > MAX_FILE_BYTES {
        return Ok(None);
    }
    file.read_at(io, line.start, len as usize).await.map(Some)
}
