//! The string `next`: an offset, and enough about the lines before it to find them again.
//!
//! Callers store it, so every later release has to read this format: `OFFSET`, or
//! `OFFSET.START.FILE.LINES` with the last two as digests of ten hexadecimal digits each.

use std::fmt;

use crate::format::hash;
use crate::sys::{Code, Error, Result};

/// How many lines a cursor remembers.
pub(super) const REMEMBERED_LINES: usize = 8;
const DIGEST_DIGITS: usize = 10;

/// The lowest byte of a text's length, followed by the first four bytes of its SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Digest(u64);

impl Digest {
    pub(super) fn of(text: impl AsRef<[u8]>) -> Self {
        let bytes = text.as_ref();
        let hash = u64::from_str_radix(&hash::hex(bytes)[..8], 16).unwrap_or_default();
        Self((bytes.len() as u64 & 0xff) << 32 | hash)
    }

    /// Whether it may be the digest of `text`, judged by the length alone. A search hashes only such lines.
    pub(super) fn fits(self, text: &str) -> bool {
        self.0 >> 32 == text.len() as u64 & 0xff
    }

    fn parse(digits: &[u8]) -> Option<Self> {
        let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() == DIGEST_DIGITS)?;
        u64::from_str_radix(digits, 16).ok().map(Self)
    }
}

/// A place in a file of lines.
#[derive(Default)]
pub(super) struct Cursor {
    pub(super) offset: u64,
    /// Where the first of `lines` starts.
    pub(super) start: u64,
    /// Identifies the file. `None` for a bare offset, which is taken on trust.
    pub(super) file: Option<Digest>,
    /// The last lines before `offset` that are not blank, oldest first.
    pub(super) lines: Vec<Digest>,
}

impl Cursor {
    pub(super) fn new(offset: u64, file: Digest, recent: &[(u64, Digest)]) -> Self {
        let start = recent.first().map_or(offset, |&(start, _)| start);
        let lines = recent.iter().map(|&(_, digest)| digest).collect();
        // The start of a file is the start of any other too.
        Self { offset, start, file: (offset > 0).then_some(file), lines }
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let parse = || match text.split('.').collect::<Vec<_>>()[..] {
            [offset] => Some(Self { offset: offset.parse().ok()?, ..Self::default() }),
            [offset, start, file, lines] if lines.len() <= REMEMBERED_LINES * DIGEST_DIGITS => Some(Self {
                offset: offset.parse().ok()?,
                start: start.parse().ok()?,
                file: Some(Digest::parse(file.as_bytes())?),
                lines: lines.as_bytes().chunks(DIGEST_DIGITS).map(Digest::parse).collect::<Option<_>>()?,
            }),
            _ => None,
        };
        let cursor = parse().filter(|cursor| cursor.start <= cursor.offset);
        cursor.ok_or_else(|| Error::new(Code::BadArgument, "from must be an earlier next, or a byte offset"))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.offset)?;
        let Some(Digest(file)) = self.file else { return Ok(()) };
        write!(out, ".{}.{file:0DIGEST_DIGITS$x}.", self.start)?;
        self.lines.iter().try_for_each(|Digest(line)| write!(out, "{line:0DIGEST_DIGITS$x}"))
    }
}
