//! The text that a splice writes.

use crate::format::json::scan::comments;
use crate::sys::{Code, Error, Result};

/// The limit on the result's size.
pub(in crate::format::json) const MAX_BYTES: usize = 128 << 20;

/// Refuses a result of `len` bytes if we could not read it again.
pub(crate) fn require_room(len: usize) -> Result<()> {
    if len > MAX_BYTES {
        return Err(Error::new(Code::TooLarge, "the result would be larger than the limit of 128 MiB"));
    }
    Ok(())
}

pub(super) struct Output<'a> {
    pub(super) text: String,
    newline: &'a str,
    /// Whether `text` ends in a line comment, which would swallow whatever followed on its line.
    in_line_comment: bool,
}

impl<'a> Output<'a> {
    pub(super) fn new(capacity: usize, newline: &'a str) -> Self {
        Self { text: String::with_capacity(capacity), newline, in_line_comment: false }
    }

    /// Appends `text`, on a new line if the current one ends in a comment.
    pub(super) fn push(&mut self, mut text: &str) -> Result<()> {
        if !text.is_empty() && std::mem::take(&mut self.in_line_comment) && !text.starts_with(['\r', '\n']) {
            let margin = [self.newline, indentation_at(&self.text, self.text.len())].concat();
            self.text += &margin;
            text = text.trim_ascii_start();
        }
        require_room(self.text.len() + text.len())?;
        self.text += text;
        Ok(())
    }

    /// Appends white space and comments.
    pub(super) fn push_comments(&mut self, text: &str) -> Result<()> {
        self.push(text)?;
        self.in_line_comment |=
            comments(text).last().is_some_and(|last| last.end == text.len() && !text[last].starts_with("/*"));
        Ok(())
    }
}

/// The indentation of the line that has `offset`.
pub(super) fn indentation_at(text: &str, offset: usize) -> &str {
    let line =
        &text[memchr::memrchr2(b'\r', b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)..offset];
    &line[..line.len() - line.trim_ascii_start().len()]
}
