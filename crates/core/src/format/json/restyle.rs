//! Writes a changed value as its file had it, so that a diff shows only the change.
//!
//! A trip through JavaScript drops white space, rounds long numbers, resolves escapes and moves
//! integer keys to the front. Each part of the new value is paired with the old part that it came
//! from, which lends it all of that back.

use std::collections::{BTreeMap, VecDeque};

use super::layout::pretty;
use super::scan::{offset_in, scalars};
use super::value::Json;

/// A double holds every number that is no longer than this.
const EXACT_LEN: usize = 15;

/// `new`, spelled and spaced as `old` is. What has no counterpart there is indented by `indent`.
pub fn restyle(new: Json<'_>, old: Json<'_>, indent: &str) -> String {
    let mut writer = Writer { out: String::with_capacity(old.text().len()), indent };
    writer.value(Json::trusted(&restore_long_numbers(new, old)), Some(old), Some(""));
    writer.out
}

/// Gives a long number its digits back wherever it has moved, unless two of them round alike.
fn restore_long_numbers(new: Json<'_>, old: Json<'_>) -> String {
    let mut spellings = BTreeMap::new();
    for text in scalars(old.text()).filter(|text| text.len() > EXACT_LEN) {
        if let Some(number) = Json::trusted(text).number() {
            let only = spellings.entry(number.to_bits()).or_insert(Some(text));
            *only = only.filter(|&known| known == text);
        }
    }
    let (mut out, mut copied) = (String::new(), 0);
    for text in scalars(new.text()).filter(|text| text.len() > EXACT_LEN) {
        if let Some(spelling) = Json::trusted(text).number().and_then(|n| *spellings.get(&n.to_bits())?) {
            let start = offset_in(new.text(), text);
            out += &new.text()[copied..start];
            out += spelling;
            copied = start + text.len();
        }
    }
    out + &new.text()[copied..]
}

/// An item of an array, or a member of an object.
#[derive(Clone, Copy)]
struct Child<'a> {
    key: Option<Json<'a>>,
    value: Json<'a>,
}

fn children_of(container: Json<'_>) -> Vec<Child<'_>> {
    let items = container.items().into_iter().map(|value| Child { key: None, value });
    items
        .chain(container.members().0.into_iter().map(|(key, value)| Child { key: Some(key), value }))
        .collect()
}

/// The text around the children of a container that has some.
struct Spacing<'a> {
    /// Before each child: the opening bracket or a comma, with its white space.
    before: Vec<&'a str>,
    /// Between each key and its value.
    colons: Vec<&'a str>,
    closing: &'a str,
}

impl<'a> Spacing<'a> {
    fn of(container: &'a str, children: &[Child<'a>]) -> Self {
        let mut at = 0;
        let mut up_to = |part: Json<'_>| {
            let start = offset_in(container, part.text());
            &container[std::mem::replace(&mut at, start + part.text().len())..start]
        };
        let (mut before, mut colons) = (Vec::new(), Vec::new());
        for child in children {
            before.push(up_to(child.key.unwrap_or(child.value)));
            colons.push(if child.key.is_some() { up_to(child.value) } else { "" });
        }
        Self { before, colons, closing: &container[at..] }
    }

    /// The comma before a child that brings none of its own.
    fn usual_comma(&self) -> String {
        let last = self.before[self.before.len() - 1];
        let space = last.rsplit([',', '[', '{']).next().unwrap_or_default();
        match space.rfind('\n') {
            Some(at) => format!(",{}", &space[at..]),
            None if self.before.len() > 1 => last.to_owned(),
            None if space.is_empty() && !self.colons[0].ends_with(' ') => ",".to_owned(),
            None => ", ".to_owned(),
        }
    }
}

struct Writer<'a> {
    out: String,
    indent: &'a str,
}

impl Writer<'_> {
    /// `margin` is the indentation of the value's line, or `None` where it shares the line with its siblings.
    fn value(&mut self, new: Json<'_>, old: Option<Json<'_>>, margin: Option<&str>) {
        let same_kind =
            |old: &Json<'_>| old.is_array() && new.is_array() || old.is_object() && new.is_object();
        if let Some(old) = old.filter(same_kind) {
            let (new_children, old_children) = (children_of(new), children_of(old));
            match (new_children.is_empty(), old_children.is_empty()) {
                (true, true) => return self.out.push_str(old.text()),
                (false, false) => return self.container(&new_children, old, &old_children),
                _ => {}
            }
        }
        // JavaScript reads a number beyond its range as `Infinity`, and writes that as `null`.
        let overflowed = |old: Json<'_>| new.is_null() && old.text().parse().is_ok_and(f64::is_infinite);
        match (old.filter(|&old| new.same_scalar(old) || overflowed(old)), margin) {
            (Some(old), _) => self.out += old.text(),
            (None, Some(margin)) => {
                self.out += &pretty(new, self.indent).replace('\n', &format!("\n{margin}"));
            }
            (None, None) => self.out += new.text(),
        }
    }

    fn container(&mut self, new: &[Child<'_>], container: Json<'_>, old: &[Child<'_>]) {
        let spacing = Spacing::of(container.text(), old);
        let usual_comma = spacing.usual_comma();
        let pairs = if container.is_array() { pair_items(new, old) } else { pair_members(new, old) };
        for (position, (child, origin)) in pairs.into_iter().enumerate() {
            let before = match origin {
                _ if position == 0 => spacing.before[0],
                Some(at @ 1..) => spacing.before[at],
                _ => &usual_comma,
            };
            self.out += before;
            if let Some(key) = origin.and_then(|at| old[at].key).or(child.key) {
                self.out += key.text();
                self.out += spacing.colons[origin.unwrap_or(0)];
            }
            let margin = before.rsplit_once('\n').map(|(_, line)| line).filter(|line| !line.contains(','));
            self.value(child.value, origin.map(|at| old[at].value), margin);
        }
        self.out += spacing.closing;
    }
}

/// The new children in the order in which they are written, each with the index of the old one that it came from.
type Pairs<'a> = Vec<(Child<'a>, Option<usize>)>;

/// Unchanged items find each other wherever they are. The rest pair up in order.
fn pair_items<'a>(new: &[Child<'a>], old: &[Child<'_>]) -> Pairs<'a> {
    let mut unpaired: BTreeMap<u64, VecDeque<usize>> = BTreeMap::new();
    for (at, item) in old.iter().enumerate() {
        unpaired.entry(fingerprint(item.value)).or_default().push_back(at);
    }
    let mut pairs: Pairs = Vec::new();
    let mut taken = vec![false; old.len()];
    for &item in new {
        let origin = unpaired.get_mut(&fingerprint(item.value)).and_then(VecDeque::pop_front);
        origin.into_iter().for_each(|at| taken[at] = true);
        pairs.push((item, origin));
    }
    let mut changed = (0..old.len()).filter(|&at| !taken[at]);
    for (_, origin) in &mut pairs {
        *origin = origin.or_else(|| changed.next());
    }
    pairs
}

/// The same for two values that JavaScript reads alike. A collision costs style, and never content.
fn fingerprint(value: Json<'_>) -> u64 {
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let of_scalar = |scalar: Json<'_>| {
        let number = || scalar.number().map(|number| number.to_le_bytes().to_vec());
        let bytes = scalar.string_bytes().or_else(number).unwrap_or_else(|| scalar.text().into());
        bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, fnv)
    };
    scalars(value.text()).map(Json::trusted).map(of_scalar).fold(0, u64::wrapping_add)
}

fn pair_members<'a>(new: &[Child<'a>], old: &[Child<'_>]) -> Pairs<'a> {
    let name = |member: &Child<'_>| member.key.and_then(Json::string_bytes).unwrap_or_default();
    let mut positions = BTreeMap::new();
    for (at, member) in old.iter().enumerate() {
        positions.insert(name(member), at);
    }
    let pairs: Pairs = new.iter().map(|member| (*member, positions.get(&name(member)).copied())).collect();
    if !str::from_utf8(&name(&new[0])).is_ok_and(|name| name.parse::<u32>().is_ok()) {
        return pairs;
    }
    // With integer keys JavaScript's order says nothing of what the caller meant, so the file's order stands.
    let mut in_old_order = vec![None; old.len()];
    for pair in pairs {
        match pair.1 {
            Some(at) => in_old_order[at] = Some(pair),
            None => in_old_order.push(Some(pair)),
        }
    }
    in_old_order.into_iter().flatten().collect()
}
