//! Which old child of an array or an object each new one came from. A wrong guess changes layout, never a value.

use std::collections::HashMap;

use crate::format::json::tree::{Node, hash_member, string_content};

/// An item of an array, or a member of an object.
#[derive(Clone, Copy)]
pub(super) struct Child<'a> {
    pub(super) key: Option<Node<'a>>,
    pub(super) value: Node<'a>,
}

impl<'a> Child<'a> {
    pub(super) fn all_of(container: Node<'a>) -> Vec<Self> {
        if container.is_object() {
            container.members().map(|(key, value)| Self { key: Some(key), value }).collect()
        } else {
            container.children().map(|value| Self { key: None, value }).collect()
        }
    }

    pub(super) fn start(self) -> usize {
        self.key.unwrap_or(self.value).range().start
    }

    pub(super) fn key_text(self) -> &'a str {
        self.key.map_or("", Node::text)
    }

    pub(super) fn hash(self) -> u64 {
        hash_member(self.key.map_or(0, Node::hash), self.value.hash())
    }
}

/// One child to write, by its positions among the old children and the new.
#[derive(Clone, Copy)]
pub(super) enum Pair {
    Both {
        old: usize,
        new: usize,
    },
    Added {
        new: usize,
    },
    /// A member that JavaScript never saw, because a later one has the same key.
    Shadowed {
        old: usize,
    },
}

impl Pair {
    pub(super) fn old(self) -> Option<usize> {
        match self {
            Self::Both { old, .. } | Self::Shadowed { old } => Some(old),
            Self::Added { .. } => None,
        }
    }
}

/// Pairs the items of an array, and says whether an array or object among them was paired by a guess.
///
/// Unchanged items find each other wherever they are. A changed one is known by a child that only it has, such as
/// an id, or else by its neighbour.
pub(super) fn of_items(old: &[Child<'_>], new: &[Child<'_>]) -> (Vec<Pair>, bool) {
    let mut origins = unchanged_items(old, new);
    let mut taken = vec![false; old.len()];
    origins.iter().flatten().for_each(|&at| taken[at] = true);
    let changed: Vec<usize> = (0..new.len()).filter(|&at| origins[at].is_none()).collect();
    let is_one_edit = old.len() == new.len() && matches!(changed[..], [at] if !taken[at]);
    let is_guess =
        !is_one_edit && taken.contains(&false) && changed.iter().any(|&at| new[at].value.is_container());
    if is_one_edit {
        (origins[changed[0]], taken[changed[0]]) = (Some(changed[0]), true);
    } else if is_guess {
        let owners = sole_owners(old);
        for at in changed {
            let candidates =
                Child::all_of(new[at].value).into_iter().filter_map(|part| *owners.get(&part.hash())?);
            origins[at] = most_frequent(candidates.filter(|&origin| !taken[origin]).collect(), at);
            origins[at].inspect(|&origin| taken[origin] = true);
        }
    }
    let mut next = 0;
    let pair = |(new, origin): (usize, Option<usize>)| {
        let Some(old) = origin.or((taken.get(next) == Some(&false)).then_some(next)) else {
            return Pair::Added { new };
        };
        (taken[old], next) = (true, old + 1);
        Pair::Both { old, new }
    };
    (origins.into_iter().enumerate().map(pair).collect(), is_guess)
}

/// For each new item, the old one with the same value: at the start, at the end, in place, or else anywhere.
fn unchanged_items(old: &[Child<'_>], new: &[Child<'_>]) -> Vec<Option<usize>> {
    let is_same = |was: usize, is: usize| old[was].hash() == new[is].hash();
    let shorter = old.len().min(new.len());
    let head = (0..shorter).take_while(|&at| is_same(at, at)).count();
    let tail = (1..=shorter - head).take_while(|back| is_same(old.len() - back, new.len() - back)).count();
    let stays = |at: usize| old.len() == new.len() && is_same(at, at);
    let in_place = |at: usize| match at {
        _ if at < head || stays(at) => Some(at),
        _ => (at >= new.len() - tail).then(|| at + old.len() - new.len()),
    };
    let mut origins: Vec<_> = (0..new.len()).map(in_place).collect();

    let rest_by_hash = |side: &[Child<'_>]| {
        let rest = (head..side.len() - tail).filter(|&at| !stays(at));
        let mut items: Vec<_> = rest.map(|at| (side[at].hash(), at)).collect();
        items.sort_unstable();
        items.into_iter().peekable()
    };
    let mut unpaired = rest_by_hash(old);
    for (hash, at) in rest_by_hash(new) {
        while unpaired.next_if(|&(other, _)| other < hash).is_some() {}
        origins[at] = unpaired.next_if(|&(other, _)| other == hash).map(|(_, origin)| origin);
    }
    origins
}

/// For the hash of each child of an item, that item's position, or `None` if several items have such a child.
fn sole_owners(items: &[Child<'_>]) -> HashMap<u64, Option<usize>> {
    let mut owners = HashMap::new();
    for (at, item) in items.iter().enumerate() {
        for part in Child::all_of(item.value) {
            let owner = owners.entry(part.hash()).or_insert(Some(at));
            *owner = owner.filter(|&owner| owner == at);
        }
    }
    owners
}

/// The position that occurs most often. In a tie, `preferred` wins.
fn most_frequent(mut positions: Vec<usize>, preferred: usize) -> Option<usize> {
    positions.sort_unstable();
    positions.chunk_by(usize::eq).max_by_key(|run| (run.len(), run[0] == preferred)).map(|run| run[0])
}

/// Pairs the members of an object by key. They keep the file's order, unless the caller has put them in another.
pub(super) fn of_members(old: &[Child<'_>], new: &[Child<'_>]) -> Vec<Pair> {
    if old.iter().map(|member| member.key_text()).eq(new.iter().map(|member| member.key_text())) {
        return (0..old.len()).map(|at| Pair::Both { old: at, new: at }).collect();
    }
    let mut places = HashMap::<_, Vec<usize>>::new();
    for (at, member) in old.iter().enumerate() {
        places.entry(string_content(member.key_text())).or_default().push(at);
    }

    // Each pair gets a rank in the file's order: odd for an old member, and even for a new one, which goes
    // before the next old one. That is why the walk runs backwards.
    let (mut ranked, mut next_old, mut is_reordered, mut has_index) = (Vec::new(), old.len(), false, false);
    for (at, member) in new.iter().enumerate().rev() {
        let name = string_content(member.key_text());
        let is_index =
            str::from_utf8(&name).is_ok_and(|name| name.parse::<u32>().is_ok_and(|n| n.to_string() == name));
        has_index |= is_index;
        let Some(all @ [shadowed @ .., last]) = places.get(&name).map(Vec::as_slice) else {
            ranked.push((2 * if is_index { old.len() } else { next_old }, Pair::Added { new: at }));
            continue;
        };
        ranked.push((2 * last + 1, Pair::Both { old: *last, new: at }));
        ranked.extend(shadowed.iter().rev().map(|&old| (2 * old + 1, Pair::Shadowed { old })));
        is_reordered |= std::mem::replace(&mut next_old, all[0]) < all[0];
    }
    ranked.reverse();
    // JavaScript sorts integer keys itself, so with any of those the new order is not the caller's choice.
    if has_index || !is_reordered {
        ranked.sort_by_key(|&(rank, _)| rank);
    }
    ranked.into_iter().map(|(_, pair)| pair).collect()
}
