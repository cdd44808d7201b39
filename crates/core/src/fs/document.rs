//! A JSON file that people also edit by hand: a change keeps its style, and all that it does not touch.

use serde::Serialize;
use ts_rs::TS;

use super::atomic::{self, WriteOptions, write_atomic};
use crate::format::json::Style;
use crate::format::{Encoding, Json, JsonBuf, json, time};
use crate::owner::sibling;
use crate::sys::{Code, Error, Io, Links, Result, require_readable_size};

const INDENT: &str = "  ";

/// A file's content, as it was found.
struct Document {
    bytes: Vec<u8>,
    encoding: Encoding,
    mark_len: usize,
    text: String,
}

impl Document {
    async fn read(io: &Io, path: &str) -> Result<Self> {
        let bytes = io.read(path).await?.unwrap_or_default();
        let (encoding, mark_len) = Encoding::detect(&bytes);
        Ok(Self { text: encoding.decode(&bytes[mark_len..]).into_owned(), bytes, encoding, mark_len })
    }

    /// `None` for a missing or empty file.
    fn value(&self, path: &str) -> Result<Option<Json<'_>>> {
        if self.text.trim_ascii().is_empty() {
            return Ok(None);
        }
        let json = Json::parse(&self.text).map_err(|error| error.at(path))?;
        // Writing it back would turn the bytes that are not valid into U+FFFD for good.
        if let Some(at) = self.text.find(char::REPLACEMENT_CHARACTER)
            && self.encoding.encode(&self.text) != self.bytes[self.mark_len..]
        {
            return Err(json::syntax_error("neither UTF-8 nor UTF-16", &self.text, at).at(path));
        }
        Ok(Some(json))
    }

    /// The bytes of `value`, laid out as this file is.
    fn render(&self, old: Option<Json<'_>>, value: Json<'_>) -> Result<Vec<u8>> {
        let is_crlf = self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let spliced = json::splice(old, value, Style { indent: old.map_or(INDENT, indent_of), newline })?;
        let (leading, trailing) = match old {
            Some(old) => {
                let (leading, rest) =
                    self.text.split_at(self.text.len() - self.text.trim_ascii_start().len());
                (leading, &rest[old.text().len()..])
            }
            None => ("", newline),
        };
        let text = [leading, &spliced, trailing].concat();
        Ok([&self.bytes[..self.mark_len], &self.encoding.encode(&text)].concat())
    }
}

/// One level of a value's indentation, as its second line shows it.
fn indent_of(value: Json<'_>) -> &str {
    if value.text().bytes().all(|byte| b"{}[] \t\r\n".contains(&byte)) {
        return INDENT;
    }
    let line =
        value.text().split('\n').skip(1).find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// What a file holds.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "found", content = "value", rename_all = "camelCase")]
pub enum Content {
    /// It is missing or empty.
    Nothing,
    /// It does not parse, and the caller wants it set aside.
    Corrupt,
    /// Its value.
    Value(JsonBuf),
}

/// What an update does with a file that does not parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCorrupt {
    /// It fails with `EBADJSON`.
    Throw,
    /// It copies the file aside, and starts afresh.
    Reset,
}

/// Reads a file for an update.
pub async fn read(io: &Io, path: &str, on_corrupt: OnCorrupt) -> Result<Content> {
    match Document::read(io, path).await?.value(path) {
        Ok(value) => Ok(value.map_or(Content::Nothing, |value| Content::Value(value.to_buf()))),
        Err(_) if on_corrupt == OnCorrupt::Reset => Ok(Content::Corrupt),
        Err(error) => Err(error),
    }
}

/// A file's value. A caller that has a fallback gets no error for one that is missing, empty or damaged.
pub async fn read_json(io: &Io, path: &str, links: Links, has_fallback: bool) -> Result<Content> {
    if links == Links::Refuse {
        io.resolve_links(path, links).await?;
    }
    match read(io, path, OnCorrupt::Throw).await {
        Ok(Content::Nothing) if !has_fallback => Err(match io.stat(path).await? {
            Some(_) => Error::new(Code::BadJson, "the file is empty").on_line(1, 1).at(path),
            None => Error::system(Code::NotFound, "open", path),
        }),
        Err(error) if has_fallback && error.code() == Code::BadJson => {
            io.log(&error);
            Ok(Content::Corrupt)
        }
        outcome => outcome,
    }
}

/// Writes the result of an update.
pub async fn write(
    io: &Io,
    path: &str,
    value: &str,
    on_corrupt: OnCorrupt,
    options: WriteOptions<'_>,
) -> Result<()> {
    // What we write, we must be able to read again.
    let too_deep = |error: Error| Error::new(Code::BadArgument, error.about("the result of update").cause());
    let value = Json::parse(value).map_err(too_deep)?;
    let document = Document::read(io, path).await?;
    let old = document.value(path);
    let is_reset = old.is_err() && on_corrupt == OnCorrupt::Reset;
    let bytes = document.render(if is_reset { None } else { old? }, value).map_err(|error| error.at(path))?;
    require_readable_size(bytes.len() as u64, path)?;
    if is_reset {
        let suffix = format!("corrupt-{}-{:04x}", time::iso(io.now()).replace(':', "-"), io.random() as u16);
        atomic::set_aside(io, path, &sibling::visible(path, &suffix), &document.bytes, options.fence).await?;
    }
    write_atomic(io, path, &bytes, options).await
}
