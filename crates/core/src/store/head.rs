//! A key's file: a header line with its lifetime and its parts, then a line with its value.

use serde::Serialize;

use crate::format::json::to_json;
use crate::format::{JsNumber, Json, JsonBuf, text};
use crate::sys::{Code, Error, File, Io, MAX_FILE_BYTES, Result, Stat};

const VERSION: u8 = 1;
/// No header may be longer, even in UTF-16: a sweep reads no more, and takes a longer one for damaged.
const HEADER_BYTES: usize = 512;
/// A queue's items move to a part once they take this much room, so that a push never copies more.
pub(super) const PART_BYTES: usize = 4096;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    v: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl_ms: Option<JsNumber>,
    /// `once` has made the key last longer than its scope's default, which readers then must not apply.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) cooldown: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) parts: Option<Parts>,
}

/// The files that hold the items which come before those of the value.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(super) struct Parts {
    /// Distinguishes them from those of an earlier queue under the same key.
    pub(super) id: u32,
    pub(super) count: u32,
    /// How many bytes they add to the value.
    pub(super) bytes: u64,
}

impl Header {
    pub(super) fn new(ttl_ms: f64, cooldown: bool) -> Self {
        Self { v: VERSION, ttl_ms: ttl_ms.is_finite().then_some(JsNumber(ttl_ms)), cooldown, parts: None }
    }

    pub(super) fn with_parts(self, parts: Option<Parts>) -> Self {
        Self { parts, ..self }
    }

    /// The header that `text` starts with, and what follows it.
    fn parse(text: &str) -> Option<(Self, &str)> {
        let (header, rest) = Json::parse_first(text)?;
        let header = header.members();
        let parts = match header.get("parts").map(Json::members) {
            Some(parts) => Some(Parts {
                id: parts.get_number("id")? as u32,
                count: parts.get_number("count")? as u32,
                bytes: parts.get_number("bytes")? as u64,
            }),
            None => None,
        };
        let is_possible = |Parts { count, bytes, .. }| {
            (u64::from(count) * PART_BYTES as u64..=MAX_FILE_BYTES).contains(&bytes)
        };
        let ttl_ms = header.get_number("ttlMs").unwrap_or(f64::INFINITY);
        let cooldown = header.get("cooldown").is_some_and(Json::is_truthy);
        (header.get_number("v")? == f64::from(VERSION) && parts.is_none_or(is_possible))
            .then(|| (Self::new(ttl_ms, cooldown).with_parts(parts), rest))
    }

    /// The header alone, or `None` if it is damaged.
    pub(super) async fn read(io: &Io, file: &File, stat: &Stat) -> Result<Option<Self>> {
        let bytes = file.read_at(io, 0, stat.size.min(HEADER_BYTES as u64) as usize).await?;
        Ok(Self::parse(&text::decode(&bytes)).map(|(header, _)| header))
    }

    /// How long its writer wanted the key to last.
    pub(super) fn ttl_ms(self) -> f64 {
        self.ttl_ms.map_or(f64::INFINITY, |ms| ms.0)
    }

    /// The text of a file with this header and `value`.
    pub(super) fn render(self, value: &str) -> String {
        [to_json(&self).text(), "\n", value, "\n"].concat()
    }
}

/// A key's file, as it was found.
pub(super) struct Head {
    pub(super) header: Header,
    pub(super) value: JsonBuf,
    pub(super) modified_ms: f64,
    /// `false` if the newest items of a queue are damaged. `value` is then empty, and the parts still count.
    pub(super) is_whole: bool,
}

impl Head {
    /// `None` if it is damaged. That is reported, since the next write replaces the file.
    pub(super) async fn read(io: &Io, file: &File, stat: &Stat, path: &str) -> Result<Option<Self>> {
        let fits = stat.size <= MAX_FILE_BYTES + HEADER_BYTES as u64;
        let bytes = file.read_at(io, 0, if fits { stat.size as usize } else { 0 }).await?;
        let head = Header::parse(&text::decode(&bytes)).and_then(|(header, rest)| {
            let value = Json::parse(rest).ok().filter(|value| header.parts.is_none() || value.is_array());
            let is_whole = value.is_some();
            let value = value.or_else(|| header.parts.map(|_| Json::trusted("[]")))?;
            Some(Self { header, value: value.to_buf(), modified_ms: stat.modified_ms, is_whole })
        });
        if head.is_none() {
            let cause = "the key's file is damaged, so the key counts as absent until you write or delete it";
            io.warn(&Error::new(Code::BadJson, cause).at(path));
        }
        Ok(head)
    }
}

/// Whether `ms` have passed since a file was last written.
pub(super) fn has_lasted(io: &Io, modified_ms: f64, ms: f64) -> bool {
    io.now() as f64 - modified_ms.floor() >= ms
}
