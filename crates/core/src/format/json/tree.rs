//! An index over valid JSON text, for walking and comparing values without copying them.
//!
//! It records only arrays and objects. The children of one are found when they are asked for, so a large value
//! that nobody descends into costs little memory.

use std::borrow::Cow;
use std::ops::Range;

use indexmap::IndexMap;

use super::scan::{next_token, tokens};
use super::value::Json;

/// The index of one JSON text.
pub struct Tree<'a> {
    source: &'a str,
    /// Every array and object, in the order in which they open.
    containers: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    hash: u64,
}

impl<'a> Tree<'a> {
    /// Indexes `json`.
    pub fn new(json: Json<'a>) -> Self {
        let source = json.text();
        let mut containers = Vec::new();
        // Each open container, with the position in `hashes` of its first child.
        let (mut open, mut hashes) = (Vec::new(), Vec::new());
        for token in tokens(source) {
            match &source[token.clone()] {
                "[" | "{" => {
                    open.push((containers.len(), hashes.len()));
                    containers.push(Span { start: token.start as u32, end: 0, hash: 0 });
                }
                bracket @ ("]" | "}") => {
                    let (index, first) = open.pop().expect("valid JSON closes only what it opened");
                    let children = &mut hashes[first..];
                    let hash = if bracket == "}" { hash_object(children) } else { hash_array(children) };
                    containers[index] = Span { end: token.end as u32, hash, ..containers[index] };
                    hashes.truncate(first);
                    hashes.push(hash);
                }
                scalar => hashes.push(hash_scalar(scalar)),
            }
        }
        Self { source, containers }
    }

    /// The whole value.
    pub fn root(&self) -> Node<'_> {
        self.node_after(0).expect("valid JSON has a value")
    }

    /// Every array and object, at any depth.
    pub(super) fn containers(&self) -> impl Iterator<Item = Node<'_>> {
        self.containers.iter().map(|&span| Node { tree: self, span })
    }

    /// The next key or value from offset `from`, or `None` if a closing bracket comes first.
    fn node_after(&self, from: usize) -> Option<Node<'_>> {
        let token = next_token(self.source, from)?;
        let (start, end) = (token.start as u32, token.end as u32);
        let span = match &self.source[token] {
            "]" | "}" => return None,
            "[" | "{" => self.containers[self.containers.partition_point(|span| span.start < start)],
            scalar => Span { start, end, hash: hash_scalar(scalar) },
        };
        Some(Node { tree: self, span })
    }
}

/// A value or a key in a [`Tree`]. Two are equal if JavaScript reads them as the same value, whatever their
/// spelling and the order of their keys.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    span: Span,
}

/// An object's keys and values by name. A repeated key has its first place and its last value, as in JavaScript.
pub type Object<'a> = IndexMap<Cow<'a, [u8]>, (Node<'a>, Node<'a>)>;

impl<'a> Node<'a> {
    /// The original text.
    pub fn text(self) -> &'a str {
        &self.tree.source[self.range()]
    }

    pub(super) fn range(self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }

    pub(super) fn hash(self) -> u64 {
        self.span.hash
    }

    /// Whether this is an object.
    pub fn is_object(self) -> bool {
        self.text().starts_with('{')
    }

    /// Whether this is an array.
    pub fn is_array(self) -> bool {
        self.text().starts_with('[')
    }

    pub(super) fn is_container(self) -> bool {
        self.is_object() || self.is_array()
    }

    /// The items of an array, or an object's keys and values by turns. A scalar has none.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let first = self.is_container().then(|| self.tree.node_after(self.range().start + 1)).flatten();
        std::iter::successors(first, |child| child.tree.node_after(child.range().end))
    }

    /// An object's keys and values in the order of the text, repeated keys too. Anything else has none.
    pub(super) fn members(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut children = self.is_object().then(|| self.children()).into_iter().flatten();
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// An object's members by name. Anything else has none.
    pub fn object(self) -> Object<'a> {
        self.members().map(|(key, value)| (string_content(key.text()), (key, value))).collect()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.hash() != other.hash() {
            false
        } else if same_tokens(self.text(), other.text()) {
            true
        } else if self.is_object() && other.is_object() {
            self.object() == other.object()
        } else {
            self.is_array() && other.is_array() && self.children().eq(other.children())
        }
    }
}

impl Eq for Node<'_> {}

impl std::hash::Hash for Node<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.span.hash);
    }
}

/// Whether two valid texts differ only in white space and in the spelling of scalars.
pub(crate) fn same_tokens(one: &str, other: &str) -> bool {
    // Both texts are balanced, so neither can run out while the other has tokens left.
    one == other || tokens(one).zip(tokens(other)).all(|(a, b)| same_token(&one[a], &other[b]))
}

fn same_token(one: &str, other: &str) -> bool {
    one == other
        || match double(one) {
            Some(number) => double(other) == Some(number),
            None => {
                one.starts_with('"') && other.starts_with('"') && string_content(one) == string_content(other)
            }
        }
}

/// The content of a JSON string, in WTF-8.
pub(super) fn string_content(text: &str) -> Cow<'_, [u8]> {
    if text.contains('\\') {
        Json::trusted(text).string_bytes().unwrap_or_default().into()
    } else {
        text.as_bytes()[1..text.len() - 1].into()
    }
}

/// The double that JavaScript reads, if `text` is a number. It is infinite for one such as `1e999`.
pub(super) fn double(text: &str) -> Option<f64> {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Scalars that JavaScript reads as the same value have the same hash.
pub(super) fn hash_scalar(text: &str) -> u64 {
    let fnv = |bytes: &[u8], seed| {
        bytes.iter().fold(seed, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    };
    mix(match double(text) {
        // Adding zero turns -0 into 0, which is how JavaScript writes it.
        Some(number) => (number + 0.0).to_bits(),
        None if text.starts_with('"') => fnv(&string_content(text), 0xcbf2_9ce4_8422_2325),
        None => fnv(text.as_bytes(), 3),
    })
}

fn hash_array(items: &[u64]) -> u64 {
    items.iter().fold(2, |hash, item| mix(hash ^ item))
}

/// JavaScript moves integer keys to the front and drops repeated ones, so neither may change the hash.
fn hash_object(keys_and_values: &mut [u64]) -> u64 {
    let members = keys_and_values.as_chunks_mut::<2>().0;
    members.sort_by_key(|&[key, _]| key);
    let last_of_each_key = members.chunk_by(|one, other| one[0] == other[0]).filter_map(<[_]>::last);
    last_of_each_key.fold(1, |hash, &[key, value]| mix(hash ^ hash_member(key, value)))
}

pub(super) fn hash_member(key: u64, value: u64) -> u64 {
    mix(key ^ mix(value))
}

/// Spreads the bits. It is one to one, so that two doubles never share a hash.
fn mix(bits: u64) -> u64 {
    let spread = (bits ^ bits >> 32).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    spread ^ spread >> 29
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_equal_as_javascript_reads_them() {
        let equal =
            |one, other| Tree::new(Json::trusted(one)).root() == Tree::new(Json::trusted(other)).root();
        assert!(equal(r#"[{"b": 0, "\u0061": 1.0, "b": [-0]}]"#, r#"[{"a":1,"b":[0]}]"#));
        assert!(equal("2e400", "1e999"));
        for (one, other) in
            [("[1,2]", "[2,1]"), ("[[1],2]", "[[1,2]]"), ("[]", "{}"), ("1e999", "null"), ("1", r#""1""#)]
        {
            assert!(!equal(one, other), "{one} and {other}");
        }
    }
}
