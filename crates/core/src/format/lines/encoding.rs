//! The one rule for UTF-16 in a file of lines.
//!
//! An editor or PowerShell may save the file as UTF-16, or append lines in it, while hooks go on
//! appending UTF-8. So any line may begin another encoding, and [`Encoding::of_line`] tells which.

use std::borrow::Cow;
use std::ops::Range;

use crate::format::text::Encoding;
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// How a line of JSON starts in UTF-8.
const OPENING: [u8; 2] = *b"{\"";

impl Encoding {
    /// The encoding of the line that starts `bytes` and follows one in `self`, and the length of its mark.
    pub(super) fn of_line(self, bytes: &[u8]) -> (Self, usize) {
        if self == Self::Utf8 || bytes.starts_with(&OPENING) { Self::detect(bytes) } else { (self, 0) }
    }

    /// Where the first CR or LF lies. UTF-16 also ends where UTF-8 was glued to its last object.
    pub(super) fn line_end(self, bytes: &[u8]) -> Option<Range<usize>> {
        if self == Self::Utf8 {
            return memchr::memchr2(b'\n', b'\r', bytes).map(|at| at..at + 1);
        }
        let pairs = bytes.as_chunks().0;
        pairs.iter().enumerate().find_map(|(at, &pair)| match u8::try_from(self.unit(pair)) {
            Ok(b'\n' | b'\r') => Some(2 * at..2 * at + 2),
            Ok(b'}') if pairs.get(at + 1) == Some(&OPENING) => Some(2 * at + 2..2 * at + 2),
            _ => None,
        })
    }
}

/// The encoding in which a file starts.
pub async fn encoding_of(io: &Io, file: &File) -> Result<Encoding> {
    Ok(Encoding::detect(&file.read_at(io, 0, 4).await?).0)
}

/// Lines of a file that starts in `encoding`, such that they can be split at newline bytes.
pub fn to_utf8(mut encoding: Encoding, mut bytes: &[u8]) -> Cow<'_, [u8]> {
    if encoding == Encoding::Utf8 {
        return bytes.into();
    }
    let mut text = String::new();
    while !bytes.is_empty() {
        let mark;
        (encoding, mark) = encoding.of_line(bytes);
        let rest = &bytes[mark..];
        let line;
        (line, bytes) = rest.split_at(encoding.line_end(rest).map_or(rest.len(), |end| end.end));
        text += &encoding.decode(line);
    }
    text.strip_prefix('\u{feff}').unwrap_or(&text).as_bytes().to_vec().into()
}

/// One line of a file that was split at newline bytes. A UTF-16 newline leaves its other half at the start.
pub(crate) fn decode_line(line: &[u8]) -> Cow<'_, str> {
    let line = if line == b"\0" || line.starts_with(b"\0{\0") { &line[1..] } else { line };
    let (encoding, mark) = Encoding::Utf8.of_line(line);
    encoding.decode(&line[mark..])
}

/// A file that starts in UTF-16, in UTF-8. It cannot be read from its end, so it is read whole.
pub(crate) async fn read_wide(io: &Io, file: &File, size: u64, path: &str) -> Result<Vec<u8>> {
    // The limit is on the text, which takes twice its size in UTF-16.
    if size / 2 > MAX_FILE_BYTES {
        return Err(Error::new(Code::TooLarge, "UTF-16 and larger than 32 MiB; save it as UTF-8").at(path));
    }
    let bytes = file.read_at(io, 0, size as usize).await?;
    Ok(to_utf8(Encoding::detect(&bytes).0, &bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_may_go_on_in_utf8() {
        for line_end in ["\r\n", ""] {
            let mut log = Encoding::Utf16Le.encode(&format!("\u{feff}{{\"n\":\"≻上\"}}{line_end}"));
            log.extend(b"{\"n\":2}\n");
            let expected = format!("{{\"n\":\"≻上\"}}{line_end}{{\"n\":2}}\n");
            assert_eq!(to_utf8(Encoding::Utf16Le, &log), expected.as_bytes());
        }
    }
}
