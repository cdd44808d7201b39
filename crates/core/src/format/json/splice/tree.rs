//! Where each value lies in valid JSON text, with a hash that is equal for values that JavaScript reads alike.

use crate::format::json::scan::string_end;
use crate::format::json::value::Json;

/// A value or a key, by its place in the order of the text. The whole is 0.
pub(super) type Id = u32;

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// The first node that is not inside this one.
    next: Id,
    hash: u64,
}

pub(super) struct Tree<'a> {
    pub(super) source: &'a str,
    nodes: Vec<Node>,
}

impl<'a> Tree<'a> {
    pub(super) fn new(json: Json<'a>) -> Self {
        let (source, bytes) = (json.text(), json.text().as_bytes());
        let (mut tree, mut open, mut at) = (Self { source, nodes: Vec::new() }, Vec::new(), 0);
        while let Some(&byte) = bytes.get(at) {
            let (id, mut end) = (tree.len(), at + 1);
            match byte {
                b'[' | b'{' => {
                    open.push(id);
                    tree.nodes.push(Node { start: at as u32, end: 0, next: 0, hash: 0 });
                }
                b']' | b'}' => tree.close(open.pop().unwrap_or(0), end),
                b',' | b':' | ..=b' ' => {}
                _ => {
                    let len = || {
                        bytes[at..].iter().take_while(|&&byte| byte > b' ' && !b",]}".contains(&byte)).count()
                    };
                    end = if byte == b'"' { string_end(bytes, at) } else { at + len() };
                    tree.nodes.push(Node {
                        start: at as u32,
                        end: end as u32,
                        next: id + 1,
                        hash: hash_scalar(&source[at..end]),
                    });
                }
            }
            at = end;
        }
        tree
    }

    fn close(&mut self, id: Id, end: usize) {
        let next = self.len();
        (self.nodes[id as usize].end, self.nodes[id as usize].next) = (end as u32, next);
        let hashes = self.children(id).map(|child| self.hash(child));
        // JavaScript reorders integer keys, so the order of members must not count.
        self.nodes[id as usize].hash = if self.is_object(id) {
            hashes
                .step_by(2)
                .zip(self.children(id).skip(1).step_by(2))
                .map(|(key, value)| mix(key ^ mix(self.hash(value))))
                .fold(1, u64::wrapping_add)
        } else {
            hashes.fold(2, |hash, item| mix(hash ^ item))
        };
    }

    pub(super) fn len(&self) -> Id {
        self.nodes.len() as Id
    }

    pub(super) fn start(&self, id: Id) -> usize {
        self.nodes[id as usize].start as usize
    }

    pub(super) fn end(&self, id: Id) -> usize {
        self.nodes[id as usize].end as usize
    }

    pub(super) fn text(&self, id: Id) -> &'a str {
        &self.source[self.start(id)..self.end(id)]
    }

    pub(super) fn hash(&self, id: Id) -> u64 {
        self.nodes[id as usize].hash
    }

    /// The value itself, and all that is inside it.
    pub(super) fn span(&self, id: Id) -> std::ops::Range<Id> {
        id..self.nodes[id as usize].next
    }

    pub(super) fn is_object(&self, id: Id) -> bool {
        self.first_byte(id) == b'{'
    }

    pub(super) fn first_byte(&self, id: Id) -> u8 {
        self.source.as_bytes()[self.start(id)]
    }

    /// The items of an array, or the keys and values of an object by turns.
    pub(super) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let inside = self.span(id);
        std::iter::successors(Some(id + 1), |&child| self.nodes.get(child as usize).map(|node| node.next))
            .take_while(move |child| inside.contains(child))
    }

    /// The items of an array, or the values of an object. A value's key is the node before it.
    pub(super) fn values(&self, id: Id) -> Vec<Id> {
        let per_value = 1 + usize::from(self.is_object(id));
        self.children(id).skip(per_value - 1).step_by(per_value).collect()
    }
}

/// The double that JavaScript reads, if `text` is a number.
pub(super) fn double(text: &str) -> Option<f64> {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| text.parse().ok())?
}

fn hash_scalar(text: &str) -> u64 {
    let of_bytes = |bytes: &[u8], seed| {
        bytes.iter().fold(seed, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    };
    mix(match double(text) {
        // JavaScript writes -0 as 0.
        Some(number) => (number + 0.0).to_bits(),
        None if !text.starts_with('"') => of_bytes(text.as_bytes(), 3),
        None if text.contains('\\') => of_bytes(&Json::trusted(text).string_bytes().unwrap_or_default(), 4),
        None => of_bytes(&text.as_bytes()[1..text.len() - 1], 4),
    })
}

/// One to one, so that two doubles never share a hash.
fn mix(bits: u64) -> u64 {
    let spread = (bits ^ bits >> 32).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    spread ^ spread >> 29
}
