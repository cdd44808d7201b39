//! A JSON file that people and other programs edit too: an update keeps its style, and all that it does not touch.

use std::borrow::Cow;

use super::atomic::{self, WriteOptions, write_if_unchanged};
use super::snapshot::{Snapshot, retry_while_changed};
use crate::format::json::{Commented, MAX_DOCUMENT_BYTES};
use crate::format::{Encoding, Json, JsonBuf, json, time};
use crate::owner::sibling;
use crate::sys::{Code, Error, Io, Links, Result};

/// A file's text, and how it was saved.
struct Document<'a> {
    bytes: &'a [u8],
    has_mark: bool,
    encoding: Encoding,
    text: Cow<'a, str>,
}

impl<'a> Document<'a> {
    fn decode(file: &'a Snapshot) -> Self {
        let (encoding, mark_len) = Encoding::detect(file.bytes());
        let bytes = file.bytes();
        Self { bytes, has_mark: mark_len > 0, encoding, text: encoding.decode(&bytes[mark_len..]) }
    }

    fn parse(&self) -> Result<Commented<'_>> {
        let parsed = Commented::parse(&self.text)?;
        json::require_lossless(&self.text, self.bytes).map(|()| parsed)
    }

    /// The bytes of `text`, saved as this file was.
    fn encode(&self, mut text: String) -> Result<Vec<u8>> {
        if self.has_mark {
            text.insert(0, '\u{feff}');
        }
        let bytes =
            if self.encoding == Encoding::Utf8 { text.into_bytes() } else { self.encoding.encode(&text) };
        json::require_room(bytes.len()).map(|()| bytes)
    }
}

/// `None` if the file is missing, or has only white space and comments.
fn value_of(file: &Snapshot) -> Result<Option<JsonBuf>> {
    Ok(Document::decode(file).parse()?.value().map(Json::to_buf))
}

/// A file's value. A caller that has a fallback gets `None` for a file that is missing, empty or damaged.
pub async fn read_json(io: &Io, path: &str, links: Links, has_fallback: bool) -> Result<Option<JsonBuf>> {
    if links == Links::Refuse {
        io.resolve_links(path, links).await?;
    }
    let file = Snapshot::read(io, path, MAX_DOCUMENT_BYTES).await?;
    match value_of(&file).map_err(|error| error.at(path)) {
        outcome if has_fallback => Ok(io.log_err(outcome).flatten()),
        Ok(None) if file.exists() => {
            Err(Error::new(Code::BadJson, "the file is empty").on_line(1, 1).at(path))
        }
        Ok(None) => Err(Error::system(Code::NotFound, "open", path)),
        outcome => outcome,
    }
}

/// [`read_json`] for a caller that goes on whatever happens.
pub async fn read_or_log(io: &Io, path: &str) -> Option<JsonBuf> {
    io.log_err(read_json(io, path, Links::Follow, true).await)?
}

/// What an update does with a file that does not parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCorrupt {
    /// It fails with `EBADJSON`.
    Throw,
    /// It copies the file aside, and starts afresh.
    Reset,
}

/// Reads a file's value for an update, or gives `None` if the update is to start afresh.
pub async fn read(io: &Io, path: &str, on_corrupt: OnCorrupt) -> Result<Option<JsonBuf>> {
    match Snapshot::read_settled(io, path, MAX_DOCUMENT_BYTES, value_of).await?.1 {
        Err(_) if on_corrupt == OnCorrupt::Reset => Ok(None),
        outcome => outcome.map_err(|error| error.at(path)),
    }
}

/// What an update's callback did.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    /// The value that it got, if any.
    pub before: Option<Json<'a>>,
    /// The value that it made, as JSON text of any depth.
    pub after: &'a str,
    /// Whether `before` came from the file, and not from the caller's `initial`.
    pub was_in_file: bool,
}

/// Writes the result of an update. If another program has changed the file since it was read, the change is applied
/// to the new content, and the result is that merged value. An unchanged value is not written.
pub async fn write(
    io: &Io,
    path: &str,
    change: Change<'_>,
    on_corrupt: OnCorrupt,
    options: WriteOptions<'_>,
) -> Result<Option<JsonBuf>> {
    // What we write, we must be able to read again.
    let too_deep = |error: Error| Error::new(Code::BadArgument, error.about("the result of update").cause());
    let after = Json::parse(change.after).map_err(too_deep)?;
    let is_unchanged = change.before.is_some_and(|before| json::same_tokens(before.text(), after.text()));
    let may_reset = !change.was_in_file && on_corrupt == OnCorrupt::Reset;
    if is_unchanged && !may_reset {
        return Ok(None);
    }
    let attempt = || async {
        let edit = |file: &Snapshot| apply(file, change, after);
        let (file, edited) = Snapshot::read_settled(io, path, MAX_DOCUMENT_BYTES, edit).await?;
        let (bytes, merged) = match edited {
            Err(error) if error.code() == Code::BadJson && may_reset => {
                let bytes = Document::decode(&file).encode(Commented::EMPTY.with_value(after)?)?;
                set_aside(io, path, &file, options).await?;
                (bytes, None)
            }
            Err(error) if error.code() == Code::BadJson => {
                let cause = "another program removed, emptied or damaged the file, and nothing was written";
                return Err(Error::new(Code::Compromised, cause));
            }
            Ok((bytes, merged)) if is_unchanged || bytes == file.bytes() => return Ok(merged),
            edited => edited?,
        };
        write_if_unchanged(io, path, &bytes, options, &file).await?;
        Ok(merged)
    };
    retry_while_changed(io, attempt).await.map_err(|error| error.at(path))
}

/// The file's new bytes, and the merged value if the file has changed. A file that has lost its value is `EBADJSON`.
fn apply(file: &Snapshot, change: Change<'_>, after: Json<'_>) -> Result<(Vec<u8>, Option<JsonBuf>)> {
    let document = Document::decode(file);
    let mut current = document.parse()?;
    if let Some(before) = change.before {
        current.share(before);
    }
    let merged = match current.value() {
        Some(theirs) => json::rebase(change.before, after, theirs)?,
        None if change.was_in_file => return Err(Code::BadJson.into()),
        None => None,
    };
    let text = current.with_value(merged.as_ref().map_or(after, JsonBuf::as_json))?;
    Ok((document.encode(text)?, merged))
}

async fn set_aside(io: &Io, path: &str, file: &Snapshot, options: WriteOptions<'_>) -> Result<()> {
    let suffix = format!("corrupt-{}-{:04x}", time::iso(io.now()).replace(':', "-"), io.random() as u16);
    atomic::set_aside(io, path, &sibling::visible(path, &suffix), file.bytes(), options.fence).await
}
