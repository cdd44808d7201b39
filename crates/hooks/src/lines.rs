//! A JSON Lines file of any size, from its first line to its last, with one chunk in memory.

use std::ops::Range;

use codex_pair_core::text::Encoding;
use codex_pair_core::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// Even, so that no code unit of UTF-16 is split. Small, because on WASM each read leaves that much garbage.
const CHUNK_BYTES: usize = 64 << 10;

/// Calls `visit` with each line of the file, if there is one. A line over [`MAX_FILE_BYTES`] is skipped.
pub(crate) async fn for_each(io: &Io, path: &str, mut visit: impl FnMut(&str)) -> Result<()> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    let (mut encoding, mark) = Encoding::detect(&file.read_at(io, 0, 4).await?);
    let mut start = mark as u64;
    for offset in (start..stat.size).step_by(CHUNK_BYTES) {
        let chunk = file.read_at(io, offset, CHUNK_BYTES).await?;
        loop {
            let (began_earlier, at) = (start < offset, start.saturating_sub(offset) as usize);
            // A hook appends UTF-8, whatever an editor has made of the lines before.
            if !began_earlier && chunk[at..].starts_with(b"{\"") {
                encoding = Encoding::Utf8;
            }
            let Some(end) = line_end(encoding, &chunk[at..]) else { break };
            if began_earlier {
                visit(&encoding.decode(&reread(io, &file, path, start..offset + end.start as u64).await?));
            } else {
                visit(&encoding.decode(&chunk[at..at + end.start]));
            }
            start = offset + (at + end.end) as u64;
        }
    }
    visit(&encoding.decode(&reread(io, &file, path, start..stat.size).await?));
    Ok(())
}

/// Where the first CR or LF lies.
fn line_end(encoding: Encoding, bytes: &[u8]) -> Option<Range<usize>> {
    if encoding == Encoding::Utf8 {
        return memchr::memchr2(b'\n', b'\r', bytes).map(|at| at..at + 1);
    }
    let ends_line = |&pair| matches!(u8::try_from(encoding.unit(pair)), Ok(b'\n' | b'\r'));
    bytes.as_chunks().0.iter().position(ends_line).map(|at| 2 * at..2 * at + 2)
}

/// A line that spans chunks. It is read only once its length is known, so an endless one takes no memory.
async fn reread(io: &Io, file: &File, path: &str, line: Range<u64>) -> Result<Vec<u8>> {
    let len = line.end.saturating_sub(line.start);
    if len > MAX_FILE_BYTES {
        io.note(&Error::new(Code::TooLarge, "skipped a line of over 16 MiB").at(path));
        return Ok(Vec::new());
    }
    file.read_at(io, line.start, len as usize).await
}
