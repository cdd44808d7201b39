//! The text between the children of an old array or object, and which child each comment there belongs to.
//!
//! ```text
//! "a": 1 /* before_comma */, // trailing
//! // leading
//! "b": 2
//! ```
//!
//! A comment on the line where a value ends moves with that value. Any other moves with the child after it.

use std::borrow::Cow;

use super::pairs::Child;
use crate::format::json::scan::comments;
use crate::format::json::tree::Node;

/// What lies between two children, or between a bracket and a child.
#[derive(Default)]
pub(super) struct Gap<'a> {
    pub(super) text: &'a str,
    pub(super) has_comma: bool,
    pub(super) before_comma: &'a str,
    pub(super) trailing: &'a str,
    /// The white space after `trailing`. It has the comma, if the file puts commas at the start of a line.
    pub(super) space: &'a str,
    /// From the first comment after `space` to the end.
    pub(super) leading: Cow<'a, str>,
}

impl<'a> Gap<'a> {
    fn parse(text: &'a str, is_last: bool) -> Self {
        let comma = find_outside_comments(text, &[',']);
        let line_end = find_outside_comments(text, &['\r', '\n']);
        // On a single line, the comma separates one child's comments from the next one's.
        let split = match (line_end, comma) {
            (Some(line_end), _) => line_end,
            _ if is_last => text.trim_ascii_end().len(),
            (_, comma) => comma.map_or(0, |comma| comma + 1),
        };
        let (before_comma, trailing) = match comma {
            Some(comma) if comma < split => (text[..comma].trim_ascii_end(), &text[comma + 1..split]),
            _ if line_end.is_none() => (&text[..split], ""),
            _ => ("", &text[..split]),
        };
        let leading_start = comments(&text[split..]).next().map_or(text.len(), |first| split + first.start);
        let leading = match comma {
            Some(comma) if comma > leading_start => {
                [&text[leading_start..comma], &text[comma + 1..]].join(" ").into()
            }
            _ => text[leading_start..].into(),
        };
        Self {
            text,
            has_comma: comma.is_some(),
            before_comma,
            trailing,
            space: &text[split..leading_start],
            leading,
        }
    }
}

fn find_outside_comments(text: &str, wanted: &[char]) -> Option<usize> {
    let mut from = 0;
    comments(text).chain(std::iter::once(text.len()..text.len())).find_map(|comment| {
        let found = text[from..comment.start].find(wanted).map(|at| from + at);
        from = comment.end;
        found
    })
}

/// The text of each comment in `text`.
pub(super) fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    comments(text).map(|comment| &text[comment])
}

/// The comments between the brackets of an empty container, each with the white space before it.
pub(super) fn comments_with_space(inside: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for comment in comments(inside) {
        kept += &inside[from..comment.start].replace(',', "");
        from = comment.end;
        kept += &inside[comment];
    }
    kept
}

/// The last line break in `space`, and what follows it.
fn last_line(space: &str) -> Option<&str> {
    let at = space.rfind(['\r', '\n'])?;
    Some(&space[at - usize::from(space[..=at].ends_with("\r\n"))..])
}

/// The line break and indentation that `space` ends with, if what follows it starts a line.
pub(super) fn margin_of(space: &str) -> Option<&str> {
    last_line(space).filter(|line| !line.contains(','))
}

/// The gaps of one old container that has children.
#[derive(Clone, Copy)]
pub(super) struct Gaps<'a> {
    /// The old text, with its comments.
    pub(super) source: &'a str,
    pub(super) container: Node<'a>,
    pub(super) children: &'a [Child<'a>],
}

impl<'a> Gaps<'a> {
    /// The gap before child `at`. The number of children stands for the closing bracket.
    pub(super) fn before(self, at: usize) -> Gap<'a> {
        let inside = self.container.range().start + 1..self.container.range().end - 1;
        let start =
            at.checked_sub(1).map_or(inside.start, |previous| self.children[previous].value.range().end);
        let end = self.children.get(at).map_or(inside.end, |child| child.start());
        Gap::parse(&self.source[start..end], at == self.children.len())
    }

    /// A member's text up to its value. An item has none.
    pub(super) fn key_and_colon(self, at: usize) -> &'a str {
        &self.source[self.children[at].start()..self.children[at].value.range().start]
    }

    /// The colon for a new member, spaced as the first one's is.
    pub(super) fn colon(self) -> &'a str {
        let Some(key) = self.children[0].key else { return "" };
        let colon = &self.key_and_colon(0)[key.text().len()..];
        if colon.trim_ascii() == ":" { colon } else { ": " }
    }

    /// The white space after the comma, for a child that brings none of its own.
    pub(super) fn usual_space(self) -> &'a str {
        let space = self.before(self.children.len() - 1).space;
        match last_line(space) {
            Some(line) => line,
            None if self.children.len() > 1 => space,
            None if space.is_empty() && !self.colon().ends_with(' ') => "",
            None => " ",
        }
    }

    /// The comments around child `at`, which outlast it when it is removed. `with_inner` adds those in its value.
    pub(super) fn comments_of(self, at: usize, with_inner: bool) -> Vec<String> {
        let (before, after) = (self.before(at), self.before(at + 1));
        let inner = if with_inner { &self.source[self.children[at].value.range()] } else { "" };
        let parts = [&*before.leading, self.key_and_colon(at), inner, after.before_comma, after.trailing];
        parts.into_iter().flat_map(comments_in).map(str::to_owned).collect()
    }
}
