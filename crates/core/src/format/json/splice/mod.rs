//! Splices a changed value into the text that its file had, so that every byte outside the change stays.
//!
//! A trip through JavaScript drops white space and repeated keys, rounds long numbers, resolves escapes
//! and moves integer keys to the front. Each part of the new value is paired with the old part that it
//! came from, and only what differs is written anew. Memory is linear in both texts, and so is time, but for one sort.

mod digits;
mod pairs;
mod tree;

use self::digits::Digits;
use self::pairs::{Pair, Side};
use self::tree::{Id, Tree, double};
use super::value::Json;
use crate::sys::{Code, Error, MAX_FILE_BYTES, Result};

/// How to lay out what has no counterpart in the old text.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// One level. Without any, a new value takes one line.
    pub indent: &'a str,
    pub newline: &'a str,
}

/// `new`, spelled and spaced as `old` is. It gives up as soon as the result is past the limit on a file's size.
pub fn splice(old: Option<Json<'_>>, new: Json<'_>, style: Style<'_>) -> Result<String> {
    // An old spelling may be shorter than JavaScript's, but not by more than `1e20` is.
    require_room(new.text().len().saturating_sub(old.map_or(0, |old| 5 * old.text().len())))?;
    let (old_tree, new) = (Tree::new(old.unwrap_or(Json::trusted("null"))), Tree::new(new));
    let (out, digits) = (String::with_capacity(old_tree.source.len()), Digits::of(&old_tree));
    let mut writer = Writer { old: &old_tree, new: &new, indent: style.indent, digits, out };
    writer.value(0, 0, Some(style.newline))?;
    writer.digits.check()?;
    Ok(writer.out)
}

fn require_room(len: usize) -> Result<()> {
    let is_too_large = len as u64 > MAX_FILE_BYTES;
    if is_too_large {
        Err(Error::new(Code::TooLarge, "the result would be larger than the limit of 16 MiB"))
    } else {
        Ok(())
    }
}

struct Writer<'a> {
    old: &'a Tree<'a>,
    new: &'a Tree<'a>,
    indent: &'a str,
    digits: Digits<'a>,
    out: String,
}

impl Writer<'_> {
    fn push(&mut self, text: &str) -> Result<()> {
        require_room(self.out.len() + text.len())?;
        self.out += text;
        Ok(())
    }

    fn keep(&mut self, old: Id) -> Result<()> {
        self.digits.keep(self.old, old);
        self.push(self.old.text(old))
    }

    /// `margin` is the line end and indentation before the value's line, or `None` where it shares that line.
    fn value(&mut self, old: Id, new: Id, margin: Option<&str>) -> Result<()> {
        let kind = self.new.first_byte(new);
        if !matches!(kind, b'[' | b'{') {
            let is_same = self.old.hash(old) == self.new.hash(new)
                && is_same_scalar(self.old.text(old), self.new.text(new));
            return if is_same { self.keep(old) } else { self.fresh(new, margin, 0) };
        }
        match (self.old.span(old).len(), self.new.span(new).len()) {
            _ if self.old.first_byte(old) != kind => self.fresh(new, margin, 0),
            (1, 1) => self.keep(old),
            (1, _) | (_, 1) => self.fresh(new, margin, 0),
            _ => self.container(old, new),
        }
    }

    fn container(&mut self, old_id: Id, new_id: Id) -> Result<()> {
        let (old_values, new_values) = (self.old.values(old_id), self.new.values(new_id));
        let (old, new) =
            (Side { tree: self.old, values: &old_values }, Side { tree: self.new, values: &new_values });
        let spacing = Spacing { old, container: old_id, has_keys: self.old.is_object(old_id) };
        let pairs = if spacing.has_keys { pairs::of_members(old, new) } else { pairs::of_items(old, new) };
        if !spacing.has_keys {
            self.digits.check_items(old, new, &pairs)?;
        }
        let usual_comma = spacing.usual_comma();
        for (position, pair) in pairs.into_iter().enumerate() {
            let before = match pair {
                _ if position == 0 => spacing.before(0),
                Pair::Both { old: at @ 1.., .. } | Pair::Hidden { old: at @ 1.. } => spacing.before(at),
                _ => &usual_comma,
            };
            self.push(before)?;
            let margin = last_line(before).filter(|line| !line.contains(','));
            match pair {
                Pair::Both { old: at, new } => {
                    self.push(spacing.key_and_colon(at))?;
                    self.value(old_values[at], new_values[new], margin)?;
                }
                Pair::Hidden { old: at } => {
                    self.push(spacing.key_and_colon(at))?;
                    self.keep(old_values[at])?;
                }
                Pair::Added { new } => {
                    self.push(if spacing.has_keys { self.new.text(new_values[new] - 1) } else { "" })?;
                    self.push(spacing.colon())?;
                    self.fresh(new_values[new], margin, 0)?;
                }
            }
        }
        self.push(&self.old.source[self.old.end(old_values[old_values.len() - 1])..self.old.end(old_id)])
    }

    /// Writes a value as `JSON.stringify` would, `depth` levels in from `margin`.
    fn fresh(&mut self, id: Id, margin: Option<&str>, depth: usize) -> Result<()> {
        let (new, margin) = (self.new, margin.filter(|_| !self.indent.is_empty()));
        let text = new.text(id);
        if new.span(id).len() == 1 {
            let digits = self.digits.restore(new.hash(id));
            return self.push(digits.unwrap_or(text));
        }
        for (position, value) in new.values(id).into_iter().enumerate() {
            self.push(if position == 0 { &text[..1] } else { "," })?;
            self.break_line(margin, depth + 1)?;
            if new.is_object(id) {
                self.push(new.text(value - 1))?;
                self.push(if margin.is_some() { ": " } else { ":" })?;
            }
            self.fresh(value, margin, depth + 1)?;
        }
        self.break_line(margin, depth)?;
        self.push(&text[text.len() - 1..])
    }

    fn break_line(&mut self, margin: Option<&str>, depth: usize) -> Result<()> {
        let Some(margin) = margin else { return Ok(()) };
        self.push(margin)?;
        (0..depth).try_for_each(|_| self.push(self.indent))
    }
}

/// Whether JavaScript writes `old` back as `new`.
fn is_same_scalar(old: &str, new: &str) -> bool {
    old == new
        || double(old).is_some_and(|old| double(new) == Some(old))
        || Json::trusted(old).same_scalar(Json::trusted(new))
}

/// The last line end in `space`, and what follows it.
fn last_line(space: &str) -> Option<&str> {
    let at = space.rfind('\n')?;
    Some(&space[at - usize::from(space[..at].ends_with('\r'))..])
}

/// The text around the values of an old container that has some.
struct Spacing<'a> {
    old: Side<'a>,
    container: Id,
    has_keys: bool,
}

impl<'a> Spacing<'a> {
    /// Where a child starts: at its key, if it has one.
    fn start(&self, at: usize) -> usize {
        self.old.tree.start(self.old.values[at] - Id::from(self.has_keys))
    }

    /// The opening bracket or the comma before a child, with its white space.
    fn before(&self, at: usize) -> &'a str {
        let Side { tree, values } = self.old;
        &tree.source
            [if at == 0 { tree.start(self.container) } else { tree.end(values[at - 1]) }..self.start(at)]
    }

    fn key_and_colon(&self, at: usize) -> &'a str {
        &self.old.tree.source[self.start(at)..self.old.tree.start(self.old.values[at])]
    }

    fn colon(&self) -> &'a str {
        self.key_and_colon(0).rsplit('"').next().unwrap_or_default()
    }

    /// The comma before a child that brings none of its own.
    fn usual_comma(&self) -> String {
        let count = self.old.values.len();
        let last = self.before(count - 1);
        let space = last.rsplit([',', '[', '{']).next().unwrap_or_default();
        match last_line(space) {
            Some(margin) => format!(",{margin}"),
            None if count > 1 => last.to_owned(),
            None if space.is_empty() && !self.colon().ends_with(' ') => ",".to_owned(),
            None => ", ".to_owned(),
        }
    }
}
