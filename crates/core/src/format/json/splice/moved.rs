//! Arrays and objects that an update moves to another key or level, whose comments have to move with them.

use std::collections::HashMap;

use crate::format::json::scan::comments;
use crate::format::json::tree::{Node, Tree};

/// The old containers that have comments inside, and whose value occurs exactly once in each text.
pub(super) struct Movable<'a>(HashMap<u64, Node<'a>>);

impl<'a> Movable<'a> {
    /// `source` is the text of `old` with its comments.
    pub(super) fn new(source: &str, old: &'a Tree<'a>, new: &Tree<'_>) -> Self {
        let starts: Vec<usize> = comments(source).map(|comment| comment.start).collect();
        let comments_before = |offset| starts.partition_point(|&start| start < offset);
        // An empty container is left out, because any new one would look like it.
        let commented = old.containers().filter(|node| {
            comments_before(node.range().start) < comments_before(node.range().end)
                && node.children().next().is_some()
        });
        let mut counts: HashMap<_, _> = commented.map(|node| (node.hash(), (node, [0, 0]))).collect();
        for (side, tree) in [old, new].into_iter().enumerate() {
            for node in tree.containers() {
                counts.entry(node.hash()).and_modify(|(_, counts)| counts[side] += 1);
            }
        }
        Self(
            counts
                .into_iter()
                .filter(|(_, (_, counts))| *counts == [1, 1])
                .map(|(hash, (node, _))| (hash, node))
                .collect(),
        )
    }

    /// The old container that `new` came from.
    pub(super) fn origin_of(&self, new: Node<'a>) -> Option<Node<'a>> {
        self.0.get(&new.hash()).copied().filter(|&old| old == new)
    }
}
