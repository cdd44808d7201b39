//! Numbers whose digits do not survive a trip through JavaScript.
//!
//! One that stays in its place keeps its text. A long one that has moved is known by its double, and
//! gets its digits back. That fails for *twins*, different numbers with one double, and for a number
//! that comes back as an everyday value such as `0.1`. If those move, the update is refused.

use std::collections::HashMap;

use super::pairs::{Pair, Side};
use super::tree::{Id, Tree, double};
use crate::format::json::to_json;
use crate::format::text;
use crate::sys::{Code, Error, Result};

/// A double holds every number of this many digits.
const EXACT_DIGITS: usize = 15;

/// The inexact numbers with one double.
struct Class<'a> {
    spelling: &'a str,
    has_twins: bool,
    is_everyday: bool,
    /// How many there were, how many stayed in place, and how many turned up elsewhere.
    total: usize,
    kept: usize,
    added: usize,
}

#[derive(Default)]
pub(super) struct Digits<'a> {
    classes: HashMap<u64, Class<'a>>,
    /// Their nodes in the old text, in order, with the hashes of their classes.
    nodes: Vec<(Id, u64)>,
}

impl<'a> Digits<'a> {
    pub(super) fn of(old: &Tree<'a>) -> Self {
        let mut digits = Self::default();
        for (id, number) in (0..old.len()).filter_map(|id| Some((id, inexact(old.text(id))?))) {
            let is_everyday =
                number.abs() < 1e15 && exact_value(to_json(&number).text()).0.len() < EXACT_DIGITS;
            let class =
                Class { spelling: old.text(id), has_twins: false, is_everyday, total: 0, kept: 0, added: 0 };
            digits.classes.entry(old.hash(id)).or_insert(class);
        }
        for id in 0..if digits.classes.is_empty() { 0 } else { old.len() } {
            let (text, hash) = (old.text(id), old.hash(id));
            // An exact number is a twin too, unless it is an everyday one.
            if let Some(class) =
                digits.classes.get_mut(&hash).filter(|class| !class.is_everyday || inexact(text).is_some())
            {
                class.has_twins |= text != class.spelling && exact_value(text) != exact_value(class.spelling);
                class.total += 1;
                digits.nodes.push((id, hash));
            }
        }
        digits
    }

    fn within(&self, old: &Tree<'_>, id: Id) -> std::ops::Range<usize> {
        let position = |id| self.nodes.partition_point(|&(node, _)| node < id);
        position(id)..position(old.span(id).end)
    }

    /// Notes that an old value is written as it was.
    pub(super) fn keep(&mut self, old: &Tree<'_>, id: Id) {
        for (_, hash) in &self.nodes[self.within(old, id)] {
            self.classes.entry(*hash).and_modify(|class| class.kept += 1);
        }
    }

    /// The digits of a scalar that has no counterpart in its place, if they are known.
    pub(super) fn restore(&mut self, hash: u64) -> Option<&'a str> {
        let class = self.classes.get_mut(&hash)?;
        class.added += 1;
        (!class.is_everyday).then_some(class.spelling)
    }

    /// Refuses a pairing of items that is only a guess, where a wrong guess would swap digits.
    pub(super) fn check_items(&self, old: Side<'_>, new: Side<'_>, pairs: &[Pair]) -> Result<()> {
        let classes_in = |at: usize| {
            self.nodes[self.within(old.tree, old.values[at])].iter().map(|(_, hash)| &self.classes[hash])
        };
        let doubtful_in = |at| classes_in(at).find(|class| class.has_twins || class.is_everyday);
        let twins_in = |at| classes_in(at).find(|class| class.has_twins);
        if self.nodes.is_empty() {
            return Ok(());
        }
        // Of items that look alike, there is no telling which one came or went.
        let mut alike: HashMap<_, _> =
            (0..old.values.len()).filter_map(|at| Some((old.hash(at), (doubtful_in(at)?, [0, 0])))).collect();
        for (index, side) in [old, new].into_iter().enumerate() {
            (0..side.values.len())
                .for_each(|at| _ = alike.entry(side.hash(at)).and_modify(|(_, counts)| counts[index] += 1));
        }
        let miscounted = alike
            .values()
            .find(|(_, [before, after])| *after != 0 && after != before)
            .map(|(class, _)| *class);

        let origins = pairs
            .iter()
            .filter_map(|pair| if let Pair::Both { old, new } = *pair { Some((old, new)) } else { None });
        let changed = origins
            .clone()
            .filter(|&(was, is)| old.hash(was) != new.hash(is))
            .filter_map(|(was, _)| twins_in(was))
            .nth(1);
        let reordered = (0..old.values.len())
            .filter_map(twins_in)
            .nth(1)
            .filter(|_| !origins.map(|(was, _)| was).is_sorted());
        miscounted.or(changed).or(reordered).map_or(Ok(()), |class| Err(class.refusal()))
    }

    /// Refuses the update if a number may have lost its digits, or got another's.
    pub(super) fn check(&self) -> Result<()> {
        let is_doubtful = |class: &&Class<'_>| {
            let (some_left, some_came) = (class.kept < class.total, class.added > 0);
            match (class.is_everyday, class.has_twins) {
                (true, _) => some_left && some_came,
                (false, has_twins) => has_twins && (some_came || some_left && class.kept > 0),
            }
        };
        self.classes.values().find(is_doubtful).map_or(Ok(()), |class| Err(class.refusal()))
    }
}

impl Class<'_> {
    fn refusal(&self) -> Error {
        let number = text::head(self.spelling, 40);
        let cause = format!(
            "JavaScript cannot tell {number} from its neighbours, so this update could lose its digits or give it another's. Store such numbers as strings"
        );
        Error::new(Code::Inexact, &cause)
    }
}

/// The double that JavaScript makes of `text`, if that is a number which would come back as another.
fn inexact(text: &str) -> Option<f64> {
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
