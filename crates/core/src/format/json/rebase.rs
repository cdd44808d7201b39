//! A three-way merge, which applies our change to a value that someone else has changed meanwhile.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::tree::{Node, Tree, same_tokens};
use super::value::{Json, JsonBuf};
use super::write::{array_of, object_of};
use crate::format::text;
use crate::sys::{Code, Error, Result};

/// `theirs` with the changes that lead from `base` to `ours`, or `None` if `theirs` is still `base`.
///
/// Objects merge by key, and arrays if both sides only appended. Any other value that both changed is
/// `ECOMPROMISED`, even if they agree: two increments of a counter agree, and merging them would lose one.
pub fn rebase(base: Option<Json<'_>>, ours: Json<'_>, theirs: Json<'_>) -> Result<Option<JsonBuf>> {
    if base.is_some_and(|base| same_tokens(base.text(), theirs.text())) {
        return Ok(None);
    }
    let (base, ours, theirs) = (base.map(Tree::new), Tree::new(ours), Tree::new(theirs));
    let (base, ours, theirs) = (base.as_ref().map(Tree::root), Some(ours.root()), Some(theirs.root()));
    if base == theirs {
        return Ok(None);
    }
    let merged = merge(base, ours, theirs).map_err(Conflict::into_error)?;
    Ok(merged.map(|merged| Json::trusted(&merged).to_buf()))
}

/// The keys that lead to a value which both sides changed, from the inside out.
struct Conflict<'a>(Vec<&'a str>);

impl Conflict<'_> {
    fn into_error(mut self) -> Error {
        self.0.reverse();
        let path = if self.0.is_empty() { "the whole value".to_owned() } else { self.0.join(".") };
        let path = text::head(&path, 200);
        Error::new(Code::Compromised, &format!("another program changed {path} too, and nothing was written"))
    }
}

/// `None` is a value that is absent, in the arguments and in the result.
fn merge<'a>(
    base: Option<Node<'a>>,
    ours: Option<Node<'a>>,
    theirs: Option<Node<'a>>,
) -> Result<Option<Cow<'a, str>>, Conflict<'a>> {
    // A container that both sides added counts as one that was empty.
    let all_are = |kind: fn(Node<'a>) -> bool| {
        base.is_none_or(kind) && ours.is_some_and(kind) && theirs.is_some_and(kind)
    };
    if base == ours {
        Ok(theirs.map(|theirs| theirs.text().into()))
    } else if base == theirs {
        Ok(ours.map(|ours| ours.text().into()))
    } else if all_are(Node::is_object) {
        merge_objects([theirs, ours, base]).map(|merged| Some(merged.into()))
    } else if all_are(Node::is_array) {
        let [base, ours, theirs] =
            [base, ours, theirs].map(|side| Vec::from_iter(side.into_iter().flat_map(Node::children)));
        if !ours.starts_with(&base) || !theirs.starts_with(&base) {
            return Err(Conflict(Vec::new()));
        }
        Ok(Some(array_of(theirs.iter().chain(&ours[base.len()..]).map(|item| item.text())).into()))
    } else {
        Err(Conflict(Vec::new()))
    }
}

/// `sides` has theirs, ours and the base. Their keys come first, since their text is the one to be edited.
fn merge_objects<'a>(sides: [Option<Node<'a>>; 3]) -> Result<String, Conflict<'a>> {
    let mut by_name = IndexMap::new();
    for (side, object) in sides.into_iter().enumerate() {
        for (name, (key, value)) in object.map(Node::object).unwrap_or_default() {
            by_name.entry(name).or_insert((key.text(), [None; 3])).1[side] = Some(value);
        }
    }
    let mut members = Vec::new();
    for (key, [theirs, ours, base]) in by_name.into_values() {
        match merge(base, ours, theirs) {
            Ok(value) => members.extend(value.map(|value| (key, value))),
            Err(mut conflict) => {
                conflict.0.push(key);
                return Err(conflict);
            }
        }
    }
    Ok(object_of(members))
}
