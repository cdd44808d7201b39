//! Reading a small JSON file.

use super::value::{Json, JsonBuf, syntax_error};
use crate::format::{Encoding, text};
use crate::sys::{Io, Result};

/// Refuses the `text` that was decoded from `bytes` if some of them were not valid. Writing it back would turn
/// those into U+FFFD for good.
pub fn require_lossless(text: &str, bytes: &[u8]) -> Result<()> {
    let (encoding, mark_len) = Encoding::detect(bytes);
    match text.find(char::REPLACEMENT_CHARACTER) {
        Some(at) if encoding.encode(text) != bytes[mark_len..] => {
            Err(syntax_error("neither UTF-8 nor UTF-16", text, at))
        }
        _ => Ok(()),
    }
}

/// The value in the bytes of the file at `path`, however it was saved.
pub(crate) fn parse_file(bytes: &[u8], path: &str) -> Result<JsonBuf> {
    Json::parse(&text::decode(bytes)).map(Json::to_buf).map_err(|error| error.at(path))
}

/// A file's value. One that is damaged is logged and counts as absent, but one that cannot be read is an error.
pub async fn read(io: &Io, path: &str) -> Result<Option<JsonBuf>> {
    match io.read(path).await.and_then(|bytes| bytes.map(|bytes| parse_file(&bytes, path)).transpose()) {
        Err(error) if error.means_damaged() => Ok(io.log_err(Err(error))),
        outcome => outcome,
    }
}

/// [`read`] for a caller that goes on whatever happens.
pub async fn read_or_log(io: &Io, path: &str) -> Option<JsonBuf> {
    io.log_err(read(io, path).await)?
}
