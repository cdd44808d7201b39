//! Numbers that JavaScript rounds, such as a 19-digit id, and how they keep their digits through an update.
//!
//! One that stays in its place keeps its text. One that has moved is recognised by the double that it was rounded
//! to, and gets its digits back. That is unsafe in two cases, and then the update is refused:
//!
//! - The file has several different numbers that round to that double, so it is *ambiguous*.
//! - The double is *short*: it prints with fewer than 15 digits, as `0.1` does, so the callback may well have
//!   written it itself.

use std::collections::HashMap;

use super::pairs::{Child, Pair};
use crate::format::json::scan::tokens;
use crate::format::json::to_json;
use crate::format::json::tree::{Node, double, hash_scalar};
use crate::format::text;
use crate::sys::{Code, Error, Result};

/// A number of up to this many digits comes back unchanged from a double.
const EXACT_DIGITS: usize = 15;

/// The numbers of the old text that round to one double.
#[derive(Default)]
struct Group<'a> {
    spelling: &'a str,
    is_ambiguous: bool,
    is_short: bool,
    /// How many there were, how many stayed in place, and how many turned up elsewhere.
    total: usize,
    kept: usize,
    added: usize,
}

#[derive(Default)]
pub(super) struct Digits<'a> {
    /// Keyed by the double's hash, which is how the tree identifies every value.
    groups: HashMap<u64, Group<'a>>,
    /// Each number that belongs to a group, in order: its offset in the old text, and its group's key.
    numbers: Vec<(usize, u64)>,
}

impl<'a> Digits<'a> {
    pub(super) fn of(old: &'a str) -> Self {
        let mut digits = Self::default();
        for spelling in tokens(old).map(|token| &old[token]) {
            let Some(number) = rounded(spelling) else { continue };
            let is_short = number.abs() < 1e15 && exact_value(to_json(&number).text()).0.len() < EXACT_DIGITS;
            digits.groups.entry(hash_scalar(spelling)).or_insert(Group {
                spelling,
                is_short,
                ..Group::default()
            });
        }
        if digits.groups.is_empty() {
            return digits;
        }
        for token in tokens(old) {
            let text = &old[token.clone()];
            let hash = hash_scalar(text);
            // An exact `9007199254740992` joins the group of `9007199254740993`, since JavaScript cannot tell them apart.
            // An exact `0.1` does not join that of `0.10000000000000000001`, since a short double never gets digits back.
            if let Some(group) =
                digits.groups.get_mut(&hash).filter(|group| !group.is_short || rounded(text).is_some())
            {
                group.is_ambiguous |=
                    text != group.spelling && exact_value(text) != exact_value(group.spelling);
                group.total += 1;
                digits.numbers.push((token.start, hash));
            }
        }
        digits
    }

    /// The positions in `numbers` of those inside an old value.
    fn within(&self, old: Node<'_>) -> std::ops::Range<usize> {
        let position = |offset| self.numbers.partition_point(|&(start, _)| start < offset);
        position(old.range().start)..position(old.range().end)
    }

    /// Records that an old value is copied to the new text unchanged.
    pub(super) fn keep(&mut self, old: Node<'_>) {
        for (_, hash) in &self.numbers[self.within(old)] {
            self.groups.entry(*hash).and_modify(|group| group.kept += 1);
        }
    }

    /// The text for a scalar that has no counterpart in its place: its original digits, if they are known.
    pub(super) fn restore(&mut self, new: Node<'a>) -> &'a str {
        let Some(group) = self.groups.get_mut(&new.hash()) else { return new.text() };
        group.added += 1;
        if group.is_short { new.text() } else { group.spelling }
    }

    /// Refuses the update if an array's old and new items could be matched only by guessing, and a wrong guess would
    /// swap digits.
    pub(super) fn check_items(&self, old: &[Child<'_>], new: &[Child<'_>], pairs: &[Pair]) -> Result<()> {
        if self.numbers.is_empty() {
            return Ok(());
        }
        let groups_in =
            |at: usize| self.numbers[self.within(old[at].value)].iter().map(|(_, hash)| &self.groups[hash]);
        let unsafe_in = |at| groups_in(at).find(|group| group.is_ambiguous || group.is_short);
        let ambiguous_in = |at| groups_in(at).find(|group| group.is_ambiguous);

        // If items look the same to JavaScript and their count has changed, we cannot know which came or went.
        let mut counts: HashMap<_, _> =
            (0..old.len()).filter_map(|at| Some((old[at].hash(), (unsafe_in(at)?, [0, 0])))).collect();
        for (side, items) in [old, new].into_iter().enumerate() {
            for item in items {
                counts.entry(item.hash()).and_modify(|(_, counts)| counts[side] += 1);
            }
        }
        let miscounted = counts
            .values()
            .find(|(_, [before, after])| *after != 0 && after != before)
            .map(|(group, _)| *group);

        // Two items with ambiguous numbers may have been mistaken for each other if both were edited, or if the
        // array was reordered.
        let origins = pairs
            .iter()
            .filter_map(|pair| if let Pair::Both { old, new } = *pair { Some((old, new)) } else { None });
        let changed = origins
            .clone()
            .filter(|&(was, is)| old[was].hash() != new[is].hash())
            .filter_map(|(was, _)| ambiguous_in(was))
            .nth(1);
        let reordered = (0..old.len())
            .filter_map(ambiguous_in)
            .nth(1)
            .filter(|_| !origins.map(|(was, _)| was).is_sorted());
        miscounted.or(changed).or(reordered).map_or(Ok(()), |group| Err(group.refusal()))
    }

    /// Refuses the update if a number may have lost its digits, or got another's.
    pub(super) fn check(&self) -> Result<()> {
        let is_doubtful = |group: &&Group<'_>| {
            let (some_left, some_came) = (group.kept < group.total, group.added > 0);
            if group.is_short {
                some_left && some_came
            } else {
                group.is_ambiguous && (some_came || some_left && group.kept > 0)
            }
        };
        self.groups.values().find(is_doubtful).map_or(Ok(()), |group| Err(group.refusal()))
    }
}

impl Group<'_> {
    fn refusal(&self) -> Error {
        let number = text::head(self.spelling, 40);
        let cause = format!(
            "JavaScript rounds {number}, so this update could lose its digits or give it another's. Store such numbers as strings"
        );
        Error::new(Code::Inexact, &cause)
    }
}

/// The double that JavaScript makes of `text`, if `text` is a number whose decimal value that rounding changes.
fn rounded(text: &str) -> Option<f64> {
    let number = double(text).filter(|_| text.len() > EXACT_DIGITS || text.contains(['e', 'E']))?;
    (number.is_infinite() || exact_value(text) != exact_value(to_json(&number).text())).then_some(number)
}

/// A number's significant digits, and the power of ten of its first. Zero has neither.
fn exact_value(text: &str) -> (String, i64) {
    let (mantissa, exponent) =
        text.trim_start_matches('-').split_once(['e', 'E']).unwrap_or((text.trim_start_matches('-'), "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let digits = all.trim_start_matches('0');
    let power =
        exponent.parse().unwrap_or(i64::MAX).saturating_add(digits.len() as i64 - fraction.len() as i64);
    (digits.trim_end_matches('0').to_owned(), if digits.is_empty() { 0 } else { power })
}
