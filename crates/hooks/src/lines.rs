//! A JSON Lines file of any size, from its first line to its last, with one line in memory.

use codex_pair_core::text::Encoding;
use codex_pair_core::{Code, Error, Io, MAX_FILE_BYTES, Result};

/// Even, so that no code unit of UTF-16 is split. Small, because on WASM each read leaves that much garbage.
const CHUNK_BYTES: usize = 64 << 10;

/// Calls `visit` with each line of the file, if there is one. A line over [`MAX_FILE_BYTES`] is skipped.
pub(crate) async fn for_each(io: &Io, path: &str, mut visit: impl FnMut(&str)) -> Result<()> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(()) };
    let (encoding, mark) = Encoding::detect(&file.read_at(io, 0, 4).await?);
    let mut line = Line { encoding, bytes: Vec::new(), too_long: false };
    let mut finish = |line: &mut Line| {
        if std::mem::take(&mut line.too_long) {
            io.note(&Error::new(Code::TooLarge, "skipped a line of over 16 MiB").at(path));
        } else {
            visit(&line.encoding.decode(&line.bytes));
        }
        line.bytes.clear();
    };
    for offset in (mark as u64..stat.size).step_by(CHUNK_BYTES) {
        let chunk = file.read_at(io, offset, CHUNK_BYTES).await?;
        let mut rest = &chunk[..];
        while let Some(after) = line.take_from(rest) {
            finish(&mut line);
            rest = after;
        }
    }
    finish(&mut line);
    Ok(())
}

/// The line that is being read, which may span chunks.
struct Line {
    encoding: Encoding,
    bytes: Vec<u8>,
    too_long: bool,
}

impl Line {
    /// Adds the start of `chunk` to the line. If the line ends in it, gives what follows.
    fn take_from<'a>(&mut self, chunk: &'a [u8]) -> Option<&'a [u8]> {
        // A hook appends UTF-8, whatever an editor has made of the lines before.
        if self.bytes.is_empty() && chunk.starts_with(b"{\"") {
            self.encoding = Encoding::Utf8;
        }
        let end = if self.encoding == Encoding::Utf8 {
            memchr::memchr2(b'\n', b'\r', chunk).map(|at| (at, at + 1))
        } else {
            let ends_line = |&pair| matches!(u8::try_from(self.encoding.unit(pair)), Ok(b'\n' | b'\r'));
            chunk.as_chunks().0.iter().position(ends_line).map(|at| (2 * at, 2 * at + 2))
        };
        let part = end.map_or(chunk, |(end, _)| &chunk[..end]);
        self.too_long |= (self.bytes.len() + part.len()) as u64 > MAX_FILE_BYTES;
        if !self.too_long {
            self.bytes.extend_from_slice(part);
        }
        end.map(|(_, next)| &chunk[next..])
    }
}
