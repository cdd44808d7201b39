//! JSON as people write their settings: with comments and trailing commas.

use std::borrow::Cow;
use std::ops::Range;

use super::splice::{Style, splice};
use super::value::{Json, MAX_DEPTH, syntax_error};
use crate::sys::Result;

/// The largest text that is read or written as a whole.
pub const MAX_DOCUMENT_BYTES: u64 = super::splice::MAX_BYTES as u64;

const DEFAULT_INDENT: &str = "  ";

/// A valid text with at most one JSON value. It may have trailing commas, and `//`, `/* */` and `#` comments.
pub struct Commented<'a> {
    text: &'a str,
    /// The value's text with spaces in place of comments and trailing commas, so that it has the same length.
    plain: Cow<'a, str>,
    /// Where the value is. It is empty if there is none.
    value: Range<usize>,
}

impl<'a> Commented<'a> {
    /// A text with nothing in it.
    pub const EMPTY: Self = Self { text: "", plain: Cow::Borrowed(""), value: 0..0 };

    /// Checks `text`. An error is `EBADJSON`, with line and column.
    pub fn parse(text: &'a str) -> Result<Self> {
        // Most files are strict JSON, and need no copy.
        let is_strict = match Json::check(text, MAX_DEPTH) {
            // A comma that follows no value, as in `[,]`, would be blanked like a trailing one.
            Err((cause, offset)) if text.as_bytes().get(offset) == Some(&b',') => {
                return Err(syntax_error(&cause, text, offset));
            }
            checked => checked.is_ok(),
        };
        let plain = if is_strict { Cow::Borrowed(text) } else { Cow::Owned(strip_comments(text)?) };
        let start = plain.len() - plain.trim_ascii_start().len();
        let value = start..start + plain.trim_ascii().len();
        if !is_strict && !value.is_empty() {
            Json::check(&plain, MAX_DEPTH).map_err(|(cause, offset)| syntax_error(&cause, text, offset))?;
        }
        let plain = match plain {
            Cow::Borrowed(plain) => Cow::Borrowed(&plain[value.clone()]),
            Cow::Owned(mut plain) => {
                plain.truncate(value.end);
                plain.drain(..value.start);
                Cow::Owned(plain)
            }
        };
        Ok(Self { text, plain, value })
    }

    /// Frees our copy of the value if the caller has the same text, which for a large file is much memory.
    pub(crate) fn share(&mut self, value: Json<'a>) {
        if self.plain == value.text() {
            self.plain = Cow::Borrowed(value.text());
        }
    }

    /// The value as strict JSON, or `None` if the text has only white space and comments.
    pub fn value(&self) -> Option<Json<'_>> {
        (!self.value.is_empty()).then(|| Json::trusted(&self.plain))
    }

    /// The offset at which the value starts.
    pub fn value_offset(&self) -> usize {
        self.value.start
    }

    /// The text with `new` as its value. Comments and layout stay wherever the value has not changed.
    pub fn with_value(&self, new: Json<'_>) -> Result<String> {
        let is_crlf = self.text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let style = Style { indent: self.indent(), newline: if is_crlf { "\r\n" } else { "\n" } };
        let old = self.value().map(|value| (value, &self.text[self.value.clone()]));
        let mut text = splice(old, new, style)?;
        if old.is_some() {
            text.insert_str(0, &self.text[..self.value.start]);
            text += &self.text[self.value.end..];
        } else {
            let comments = self.text.trim_ascii_end();
            text = [comments, if comments.is_empty() { "" } else { style.newline }, &text, style.newline]
                .concat();
        }
        Ok(text)
    }

    /// One level of indentation, as the value's second line shows it.
    fn indent(&self) -> &'a str {
        let plain = &self.plain;
        if plain.bytes().all(|byte| b"{}[] \t\r\n".contains(&byte)) {
            return DEFAULT_INDENT;
        }
        let mut offset = self.value.start;
        for (index, line) in plain.split_inclusive(['\r', '\n']).enumerate() {
            if index > 0 && !line.trim_ascii().is_empty() {
                // In `plain`, a comment at the start of the line would look like more indentation.
                let rest = &self.text[offset..];
                return &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()];
            }
            offset += line.len();
        }
        ""
    }
}

fn strip_comments(text: &str) -> Result<String> {
    // The library ends a line comment only at LF, and does not report a block comment that never ends.
    // Such a comment swallows this last line.
    const LAST_LINE: &str = "\n.";
    let mut plain = text.replace('\r', "\n") + LAST_LINE;
    if json_strip_comments::strip(&mut plain).is_err() {
        // It stopped at a slash, which is the last character that it blanked.
        let mut bytes = text.bytes().zip(plain.bytes());
        let slash = bytes.rposition(|(was, is)| was == b'/' && is == b' ').unwrap_or(0);
        return Err(syntax_error("not valid JSON (a slash that starts no comment)", text, slash));
    }
    if !plain.ends_with(LAST_LINE) {
        let start = super::scan::comments(text).last().map_or(0, |comment| comment.start);
        return Err(syntax_error("not valid JSON (a comment that never ends)", text, start));
    }
    plain.truncate(text.len());
    Ok(plain)
}
