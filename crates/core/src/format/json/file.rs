//! Reading a small JSON file.

use super::value::{Json, JsonBuf};
use crate::format::text;
use crate::sys::{Io, Result};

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
