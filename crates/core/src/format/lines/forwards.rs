//! Reading lines from the start of a file, with one chunk in memory.

use std::ops::Range;

use crate::format::text::Encoding;
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// Even, so that no code unit of UTF-16 is split. Small, because on WASM each read leaves that much garbage.
const CHUNK_BYTES: usize = 64 << 10;

/// Calls `visit` with each line of the file, if there is one. A line over [`MAX_FILE_BYTES`] is skipped.
pub async fn for_each(io: &Io, path: &str, mut visit: impl FnMut(&str)) -> Result<()> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    let (mut encoding, mut start, mut offset) = (Encoding::Utf8, 0, 0);
    while offset < stat.size {
        let chunk = file.read_at(io, offset, CHUNK_BYTES).await?;
        let is_last = chunk.len() < CHUNK_BYTES || offset + chunk.len() as u64 >= stat.size;
        let mut at = 0;
        // A line's first four bytes tell its encoding, so one that starts later waits for the next chunk.
        while at < chunk.len() && (is_last || at + 4 <= chunk.len()) {
            if start == offset + at as u64 {
                let mark;
                (encoding, mark) = encoding.of_line(&chunk[at..]);
                (start, at) = (start + mark as u64, at + mark);
            }
            let rest = &chunk[at..];
            let Some(end) = encoding.line_end(rest).or(is_last.then_some(rest.len()..rest.len())) else {
                at += rest.len() & !1;
                break;
            };
            if start < offset {
                visit(&encoding.decode(&reread(io, &file, path, start..offset + end.start as u64).await?));
            } else {
                visit(&encoding.decode(&rest[..end.start]));
            }
            at += end.end;
            start = offset + at as u64;
        }
        offset = if is_last { stat.size } else { offset + at as u64 };
    }
    Ok(())
}

/// A line that spans chunks. It is read only once its length is known, so an endless one takes no memory.
async fn reread(io: &Io, file: &File, path: &str, line: Range<u64>) -> Result<Vec<u8>> {
    let len = line.end.saturating_sub(line.start);
    if len > MAX_FILE_BYTES {
        io.log(&Error::new(Code::TooLarge, "skipped a line of over 16 MiB").at(path));
        return Ok(Vec::new());
    }
    file.read_at(io, line.start, len as usize).await
}
