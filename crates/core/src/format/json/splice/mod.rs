//! Splices a changed value into the text that its file had, so that every byte outside the change stays.
//!
//! A trip through JavaScript drops comments, white space and repeated keys, rounds long numbers, resolves escapes
//! and moves integer keys to the front. So each part of the new value is paired with the old part that it came
//! from. A part that is unchanged is copied whole, and only what differs is written anew.

mod digits;
mod gaps;
mod moved;
mod output;
mod pairs;

use std::collections::HashMap;

use self::digits::Digits;
use self::gaps::{Gap, Gaps, comments_in, comments_with_space, margin_of};
use self::moved::Movable;
pub(super) use self::output::MAX_BYTES;
pub(crate) use self::output::require_room;
use self::output::{Output, indentation_at};
use self::pairs::{Child, Pair};
use super::tree::{Node, Tree, same_tokens};
use super::value::Json;
use crate::sys::Result;

/// How to lay out what has no counterpart in the old text.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    /// One level. Without any, a new value takes one line.
    pub(super) indent: &'a str,
    pub(super) newline: &'a str,
}

/// `new`, spelled and spaced as the old value is. It gives up as soon as the result is past [`MAX_BYTES`].
///
/// `old` has that value twice: as strict JSON with its comments blanked, and as it was written.
pub(super) fn splice(old: Option<(Json<'_>, &str)>, new: Json<'_>, style: Style<'_>) -> Result<String> {
    let (old, source) = old.unwrap_or((Json::trusted("null"), "null"));
    // An old spelling may be shorter than JavaScript's, but not by more than `1e20` is.
    require_room(new.text().len().saturating_sub(5 * source.len()))?;
    let (old, new) = (Tree::new(old), Tree::new(new));
    let mut writer = Writer {
        source,
        indent: style.indent,
        digits: Digits::of(old.root().text()),
        movable: Movable::new(source, &old, &new),
        // With some room to spare, a large text is not copied for a small addition.
        out: Output::new(source.len() + source.len() / 16, style.newline),
    };
    writer.value(old.root(), new.root(), Some(style.newline), false)?;
    writer.digits.check()?;
    Ok(writer.out.text)
}

/// In its methods, `margin` is the line break and indentation before a value's line, or `None` where the value
/// shares that line. `is_guess` means that the old value may not be the one that the new one came from. What looks
/// removed may then live on elsewhere, so even the comments inside it are kept.
struct Writer<'a> {
    /// The old text, with its comments.
    source: &'a str,
    indent: &'a str,
    digits: Digits<'a>,
    movable: Movable<'a>,
    out: Output<'a>,
}

impl<'a> Writer<'a> {
    fn value(&mut self, old: Node<'a>, new: Node<'a>, margin: Option<&str>, is_guess: bool) -> Result<()> {
        let written = &self.source[old.range()];
        if old.hash() == new.hash() && same_tokens(old.text(), new.text()) {
            self.keep(old)
        } else if !new.is_container() || old.text().as_bytes()[0] != new.text().as_bytes()[0] {
            for comment in comments_in(if is_guess { written } else { "" }) {
                self.out.push_comments(comment)?;
                self.out.push(" ")?;
            }
            self.fresh(new, margin, 0)
        } else if old.children().next().is_none() {
            self.fresh_container(new, &comments_with_space(&written[1..written.len() - 1]), margin, 0)
        } else {
            self.container(old, new, is_guess)
        }
    }

    fn keep(&mut self, old: Node<'_>) -> Result<()> {
        self.digits.keep(old);
        self.out.push(&self.source[old.range()])
    }

    /// Writes a changed array or object whose old version had children.
    fn container(&mut self, container: Node<'a>, changed: Node<'a>, mut is_guess: bool) -> Result<()> {
        let (old, new) = (Child::all_of(container), Child::all_of(changed));
        let pairs = if container.is_object() {
            pairs::of_members(&old, &new)
        } else {
            let (pairs, has_guess) = pairs::of_items(&old, &new);
            self.digits.check_items(&old, &new, &pairs)?;
            is_guess |= has_guess;
            pairs
        };
        let gaps = Gaps { source: self.source, container, children: &old };
        let mut orphans = orphaned_comments(gaps, &pairs, is_guess);
        let (first_space, usual_space, colon) = (gaps.before(0).space, gaps.usual_space(), gaps.colon());
        let (opening, closing) = brackets(container);

        self.out.push(opening)?;
        // The index of the old gap that came after what was written last. A new child has none.
        let mut next_gap = Some(0);
        for (position, &pair) in pairs.iter().enumerate() {
            let gap = pair.old().map(|at| gaps.before(at)).unwrap_or_default();
            let space = match pair.old() {
                _ if position == 0 => first_space,
                Some(1..) => gap.space,
                _ => usual_space,
            };
            let margin = margin_of(space);
            if next_gap.is_some() && next_gap == pair.old() {
                self.out.push(gap.text)?;
            } else {
                self.end_child(next_gap.map(|at| gaps.before(at)), position > 0 && !space.contains(','))?;
                self.out.push(space)?;
                for comment in pair.old().and_then(|at| orphans.remove(&at)).unwrap_or_default() {
                    self.out.push_comments(&comment)?;
                    self.out.push(margin.unwrap_or(" "))?;
                }
                self.out.push(&gap.leading)?;
            }
            match pair {
                Pair::Both { old: was, new: is } => {
                    self.out.push(gaps.key_and_colon(was))?;
                    self.value(old[was].value, new[is].value, margin, is_guess)?;
                }
                Pair::Shadowed { old: was } => {
                    self.out.push(gaps.key_and_colon(was))?;
                    self.keep(old[was].value)?;
                }
                Pair::Added { new: is } => {
                    self.out.push(new[is].key_text())?;
                    self.out.push(colon)?;
                    self.fresh(new[is].value, margin, 0)?;
                }
            }
            next_gap = pair.old().map(|at| at + 1);
        }
        self.last_gap(gaps, next_gap, orphans.remove(&old.len()).unwrap_or_default(), pairs.is_empty())?;
        self.out.push(closing)
    }

    /// Writes a child's comma, and the comments that followed it on its line in the gap `after` it.
    fn end_child(&mut self, after: Option<Gap<'_>>, needs_comma: bool) -> Result<()> {
        let after = after.unwrap_or_default();
        self.out.push(after.before_comma)?;
        self.out.push(if needs_comma { "," } else { "" })?;
        self.out.push_comments(after.trailing)
    }

    /// Writes what comes before a closing bracket. A trailing comma stays one.
    fn last_gap(
        &mut self,
        gaps: Gaps<'_>,
        next_gap: Option<usize>,
        orphans: Vec<String>,
        is_empty: bool,
    ) -> Result<()> {
        let last = gaps.before(gaps.children.len());
        if next_gap == Some(gaps.children.len()) {
            return self.out.push(last.text);
        }
        let after = next_gap.map(|at| gaps.before(at));
        let has_trailing = after.as_ref().is_some_and(|gap| !gap.trailing.trim_ascii().is_empty());
        if is_empty && !has_trailing && orphans.is_empty() && last.leading.is_empty() {
            return Ok(());
        }
        self.end_child(after, last.has_comma && !is_empty)?;
        let space = gaps.usual_space().replace(',', " ");
        for comment in orphans {
            self.out.push(&space)?;
            self.out.push_comments(&comment)?;
        }
        self.out.push(&last.space.replace(',', ""))?;
        self.out.push(&last.leading)
    }

    /// Writes a value that has no counterpart in its place, `depth` levels in from `margin`.
    fn fresh(&mut self, new: Node<'a>, margin: Option<&str>, depth: usize) -> Result<()> {
        if !new.is_container() {
            self.out.push(self.digits.restore(new))
        } else if let Some(old) = self.movable.origin_of(new) {
            self.keep_moved(old)
        } else {
            self.fresh_container(new, "", margin, depth)
        }
    }

    /// Lays a container out as `JSON.stringify` would, with `comments` after its opening bracket.
    fn fresh_container(
        &mut self,
        new: Node<'a>,
        comments: &str,
        margin: Option<&str>,
        depth: usize,
    ) -> Result<()> {
        let (children, (opening, closing)) = (Child::all_of(new), brackets(new));
        let margin = margin.filter(|_| !self.indent.is_empty() && !children.is_empty());
        self.out.push(opening)?;
        self.out.push_comments(comments)?;
        for (position, child) in children.into_iter().enumerate() {
            self.out.push(if position == 0 { "" } else { "," })?;
            self.break_line(margin, depth + 1)?;
            if let Some(key) = child.key {
                self.out.push(key.text())?;
                self.out.push(if margin.is_some() { ": " } else { ":" })?;
            }
            self.fresh(child.value, margin, depth + 1)?;
        }
        self.break_line(margin, depth)?;
        self.out.push(closing)
    }

    /// Copies an old container to a new place, and shifts its lines to the indentation there.
    fn keep_moved(&mut self, old: Node<'_>) -> Result<()> {
        self.digits.keep(old);
        let written = &self.source[old.range()];
        if !written.contains('\n') {
            return self.out.push(written);
        }
        // The line of its closing bracket shows how far it was indented.
        let was = indentation_at(written, written.len());
        let is = indentation_at(&self.out.text, self.out.text.len()).to_owned();
        let mut from = 0;
        // The blanked text has no line break inside a block comment, so such a comment is left as it is.
        for (at, _) in old.text().match_indices('\n').filter(|&(at, _)| written[at..].starts_with('\n')) {
            if written[at + 1..].strip_prefix(was).is_some_and(|line| !line.starts_with(['\r', '\n'])) {
                self.out.push(&written[from..=at])?;
                self.out.push(&is)?;
                from = at + 1 + was.len();
            }
        }
        self.out.push(&written[from..])
    }

    fn break_line(&mut self, margin: Option<&str>, depth: usize) -> Result<()> {
        let Some(margin) = margin else { return Ok(()) };
        self.out.push(margin)?;
        (0..depth).try_for_each(|_| self.out.push(self.indent))
    }
}

fn brackets(container: Node<'_>) -> (&'static str, &'static str) {
    if container.is_object() { ("{", "}") } else { ("[", "]") }
}

/// The comments of removed children, by the index of the gap that takes them: that before the next child which
/// stays, or else the last.
fn orphaned_comments(gaps: Gaps<'_>, pairs: &[Pair], with_inner: bool) -> HashMap<usize, Vec<String>> {
    let mut stays = vec![false; gaps.children.len()];
    pairs.iter().filter_map(|pair| pair.old()).for_each(|at| stays[at] = true);
    let (mut orphans, mut waiting) = (HashMap::new(), Vec::new());
    for (at, stays) in stays.into_iter().chain([true]).enumerate() {
        if !stays {
            waiting.extend(gaps.comments_of(at, with_inner));
        } else if !waiting.is_empty() {
            orphans.insert(at, std::mem::take(&mut waiting));
        }
    }
    orphans
}
