//! Bytes to text and back. A file is UTF-8, unless it starts with the byte order mark of UTF-16.

use std::borrow::Cow;

use crate::sys::{Io, Result};

/// A file's character encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8.
    Utf8,
    /// Little-endian UTF-16, as Windows PowerShell writes.
    Utf16Le,
    /// Big-endian UTF-16.
    Utf16Be,
}

impl Encoding {
    /// The encoding that the byte order mark at the start of `head` names, and the length of that mark.
    pub fn detect(head: &[u8]) -> (Self, usize) {
        match *head {
            [0xef, 0xbb, 0xbf, ..] => (Self::Utf8, 3),
            [0xff, 0xfe, ..] => (Self::Utf16Le, 2),
            [0xfe, 0xff, ..] => (Self::Utf16Be, 2),
            _ => (Self::Utf8, 0),
        }
    }

    /// The code unit that two bytes of UTF-16 stand for.
    pub(super) fn unit(self, pair: [u8; 2]) -> u16 {
        if self == Self::Utf16Be { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) }
    }

    /// Text from bytes that have no mark. What is not valid becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if self == Self::Utf8 {
            // `from_utf8_lossy` alone is several times slower on valid text.
            return str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        }
        let units = bytes.as_chunks().0.iter().map(|&pair| self.unit(pair));
        char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    /// The bytes of `text`, without a mark.
    pub fn encode(self, text: &str) -> Vec<u8> {
        if self == Self::Utf8 {
            return text.as_bytes().to_vec();
        }
        let mut bytes = Vec::with_capacity(text.len() * 2);
        for unit in text.encode_utf16() {
            bytes.extend(if self == Self::Utf16Be { unit.to_be_bytes() } else { unit.to_le_bytes() });
        }
        bytes
    }
}

/// A whole file's text, without its byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = Encoding::detect(bytes);
    encoding.decode(&bytes[mark..])
}

/// A file's text, however it was saved, or `None` if nothing is there.
pub async fn read(io: &Io, path: &str) -> Result<Option<String>> {
    Ok(io.read(path).await?.map(|bytes| decode(&bytes).into_owned()))
}

/// The longest start of `text` that fits in `max_bytes`.
pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_alone_picks_the_encoding() {
        let clean = "{\"a\":\"déjà 上 🛑\"}\n";
        for encoding in [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be] {
            assert_eq!(Encoding::detect(&encoding.encode(clean)), (Encoding::Utf8, 0));
            assert_eq!(decode(&encoding.encode(&format!("\u{feff}{clean}"))), clean);
        }
    }
}
