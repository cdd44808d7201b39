//! Which old child of an array or an object each new one came from. A wrong guess costs style, never content.

use std::collections::HashMap;

use super::tree::{Id, Tree};
use crate::format::json::value::Json;

/// One child to write, with positions among the old values and the new.
#[derive(Clone, Copy)]
pub(super) enum Pair {
    Both {
        old: usize,
        new: usize,
    },
    Added {
        new: usize,
    },
    /// A member that a later one with its key hides from JavaScript.
    Hidden {
        old: usize,
    },
}

/// The values of one container, in one of the two texts.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub(super) tree: &'a Tree<'a>,
    pub(super) values: &'a [Id],
}

impl Side<'_> {
    pub(super) fn hash(self, at: usize) -> u64 {
        self.tree.hash(self.values[at])
    }

    fn key(&self, at: usize) -> &str {
        self.tree.text(self.values[at] - 1)
    }

    fn name(self, at: usize) -> Vec<u8> {
        Json::trusted(self.key(at)).string_bytes().unwrap_or_default()
    }
}

/// Unchanged items find each other: in place, at the ends, and then wherever they are. The rest pair up in order.
pub(super) fn of_items(old: Side<'_>, new: Side<'_>) -> Vec<Pair> {
    let (old_len, new_len) = (old.values.len(), new.values.len());
    let shorter = old_len.min(new_len);
    let head = (0..shorter).take_while(|&at| old.hash(at) == new.hash(at)).count();
    let tail =
        (1..=shorter - head).take_while(|back| old.hash(old_len - back) == new.hash(new_len - back)).count();
    let stays = |at: usize| old_len == new_len && old.hash(at) == new.hash(at);

    let in_place = |at: usize| match at {
        _ if at < head || stays(at) => Some(at),
        _ => (at >= new_len - tail).then(|| at + old_len - new_len),
    };
    let (mut origins, mut taken): (Vec<_>, _) = ((0..new_len).map(in_place).collect(), vec![false; old_len]);
    // Sorted and merged: a hash table of a million items would miss the processor's cache at every step.
    let by_hash = |side: Side<'_>| {
        let moved = (head..side.values.len() - tail).filter(|&at| !stays(at));
        let mut items: Vec<_> = moved.map(|at| (side.hash(at), at)).collect();
        items.sort_unstable();
        items.into_iter().peekable()
    };
    let mut unpaired = by_hash(old);
    for (hash, at) in by_hash(new) {
        while unpaired.next_if(|&(other, _)| other < hash).is_some() {}
        origins[at] = unpaired.next_if(|&(other, _)| other == hash).map(|(_, origin)| origin);
    }
    origins.iter().flatten().for_each(|&at| taken[at] = true);
    let mut changed = (0..old_len).filter(|&at| !taken[at]);
    let pair = |(new, origin): (usize, Option<usize>)| {
        origin.or_else(|| changed.next()).map_or(Pair::Added { new }, |old| Pair::Both { old, new })
    };
    origins.into_iter().enumerate().map(pair).collect()
}

/// Members keep the file's order, unless the caller has put them in another.
pub(super) fn of_members(old: Side<'_>, new: Side<'_>) -> Vec<Pair> {
    let (old_len, new_len) = (old.values.len(), new.values.len());
    if old_len == new_len && (0..old_len).all(|at| old.key(at) == new.key(at)) {
        return (0..old_len).map(|at| Pair::Both { old: at, new: at }).collect();
    }
    let mut places = HashMap::<Vec<u8>, Vec<usize>>::new();
    (0..old_len).for_each(|at| places.entry(old.name(at)).or_default().push(at));

    // From the last to the first, each with its rank in the file. A new member goes before the next old one.
    let (mut ranked, mut next_old, mut is_reordered, mut has_index) = (Vec::new(), old_len, false, false);
    for at in (0..new_len).rev() {
        let name = new.name(at);
        let is_index =
            str::from_utf8(&name).is_ok_and(|name| name.parse::<u32>().is_ok_and(|n| n.to_string() == name));
        has_index |= is_index;
        let Some(all @ [hidden @ .., last]) = places.get(&name).map(Vec::as_slice) else {
            ranked.push((2 * if is_index { old_len } else { next_old }, Pair::Added { new: at }));
            continue;
        };
        ranked.push((2 * last + 1, Pair::Both { old: *last, new: at }));
        ranked.extend(hidden.iter().rev().map(|&old| (2 * old + 1, Pair::Hidden { old })));
        is_reordered |= std::mem::replace(&mut next_old, all[0]) < all[0];
    }
    ranked.reverse();
    // With integer keys JavaScript's order says nothing of what the caller meant.
    if has_index || !is_reordered {
        // The same type as `of_items` sorts, since each other one adds kilobytes to every bundle.
        let mut order: Vec<_> = ranked.iter().enumerate().map(|(at, &(rank, _))| (rank as u64, at)).collect();
        order.sort_unstable();
        return order.into_iter().map(|(_, at)| ranked[at].1).collect();
    }
    ranked.into_iter().map(|(_, pair)| pair).collect()
}
