//! Files of lines that an editor or PowerShell saved as UTF-16.
//!
//! A hook that does not look at the file goes on appending UTF-8 to it. Decoding those lines as UTF-16
//! would destroy them when the file is converted, so [`utf16_len`] finds where they start.

use std::borrow::Cow;

use crate::format::text::Encoding;
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result};

/// The limit is on the text, which takes twice its size in UTF-16.
const MAX_UTF16_BYTES: u64 = 2 * MAX_FILE_BYTES;

/// The encoding that a file's byte order mark names.
pub async fn encoding_of(io: &Io, file: &File) -> Result<Encoding> {
    Ok(Encoding::detect(&file.read_at(io, 0, 3).await?).0)
}

/// How many of a UTF-16 file's bytes come before any appended UTF-8.
/// Every line of UTF-16 ends in a character that has a zero byte, and JSON in UTF-8 has none.
fn utf16_len(bytes: &[u8]) -> usize {
    let end = memchr::memrchr(0, bytes).map_or(2, |at| (at + 1).next_multiple_of(2));
    let is_appended = bytes.get(end..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{\""));
    if is_appended { end } else { bytes.len() }
}

/// [`utf16_len`] of a file's first `size` bytes.
pub(super) async fn utf16_end(io: &Io, file: &File, size: u64) -> Result<u64> {
    if file.read_at(io, size.saturating_sub(2), 2).await?.contains(&0) {
        return Ok(size);
    }
    let start = size.saturating_sub(MAX_UTF16_BYTES).next_multiple_of(2);
    Ok(start + utf16_len(&file.read_at(io, start, (size - start) as usize).await?) as u64)
}

/// The end of a file in `encoding`, or all of it, as UTF-8.
pub fn to_utf8(encoding: Encoding, bytes: &[u8]) -> Cow<'_, [u8]> {
    if encoding == Encoding::Utf8 {
        return bytes.into();
    }
    let (utf16, appended) = bytes.split_at(utf16_len(bytes));
    [encoding.decode(utf16).trim_start_matches('\u{feff}').as_bytes(), appended].concat().into()
}

/// A whole UTF-16 file, as UTF-8.
pub(crate) async fn read_wide(io: &Io, file: &File, size: u64, path: &str) -> Result<Vec<u8>> {
    if size > MAX_UTF16_BYTES {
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
        for encoding in [Encoding::Utf16Le, Encoding::Utf16Be] {
            for saved in ["{\"n\":\"≻上\"}\r\n", "{\"n\":\"≻上\"}", ""] {
                for appended in ["{\"n\":\"é\"}\n{\"n\":3}\n", "\n{\"n\":2}\n", ""] {
                    let log = [encoding.encode(&format!("\u{feff}{saved}")), appended.into()].concat();
                    assert_eq!(to_utf8(encoding, &log), [saved, appended].concat().as_bytes());
                }
            }
        }
    }
}
