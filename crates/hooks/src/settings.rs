//! Installs a template into a user's `settings.json`, and keeps everything in it that is the user's.

use std::borrow::Cow;
use std::collections::HashSet;

use codex_pair_core::format::json::{Commented, Node, Tree, array_of, object_of};
use codex_pair_core::format::{Json, json, text};
use codex_pair_core::sys::Result;

/// The texts of a merge, as they were saved. An empty one stands for none.
#[derive(Clone, Copy, Debug)]
pub struct Texts<'a> {
    /// The user's file.
    pub existing: &'a [u8],
    /// The template to install.
    pub rendered: &'a [u8],
    /// The template that was installed before.
    pub previous: &'a [u8],
}

/// The user's file with the template installed. Its comments and layout stay.
pub fn merge(texts: Texts<'_>, user_owned: &[String]) -> Result<String> {
    let text = text::decode(texts.existing);
    let existing = parse("existing", &text)?;
    json::require_lossless(&text, texts.existing).map_err(|error| error.about("existing"))?;
    let merged = merge_templates(existing.value(), texts, &exceptions(user_owned, &[]))?;
    if text.trim_ascii().is_empty() {
        return Ok(text::decode(texts.rendered).into_owned());
    }
    existing.with_value(Json::trusted(&merged))
}

/// Whether [`merge`] would change a value, other than these keys of `env`.
pub fn drifted(texts: Texts<'_>, user_owned: &[String], ignore_env: &[String]) -> Result<bool> {
    let text = text::decode(texts.existing);
    let existing = parse("existing", &text)?;
    let Some(existing) = existing.value() else { return Ok(true) };
    let merged = merge_templates(Some(existing), texts, &exceptions(user_owned, ignore_env))?;
    Ok(Tree::new(Json::trusted(&merged)).root() != Tree::new(existing).root())
}

/// An error names the argument, since the caller knows the files and we do not.
fn parse<'a>(argument: &str, text: &'a str) -> Result<Commented<'a>> {
    let settings = Commented::parse(text).map_err(|error| error.about(argument))?;
    if settings.value().is_some_and(|value| !value.is_object()) {
        return Err(json::syntax_error("not a JSON object", text, settings.value_offset()).about(argument));
    }
    Ok(settings)
}

/// The merged value, as strict JSON.
fn merge_templates(
    existing: Option<Json<'_>>,
    texts: Texts<'_>,
    exceptions: &[Exception<'_>],
) -> Result<String> {
    let (rendered_text, previous_text) = (text::decode(texts.rendered), text::decode(texts.previous));
    let (rendered, previous) = (parse("rendered", &rendered_text)?, parse("previous", &previous_text)?);
    if rendered.value().is_none() {
        return Err(json::syntax_error("empty", &rendered_text, 0).about("rendered"));
    }
    let trees = [existing, rendered.value(), previous.value()].map(|value| value.map(Tree::new));
    let [existing, rendered, previous] = trees.each_ref().map(|tree| tree.as_ref().map(Tree::root));
    Ok(object_of(merge_members(Versions { existing, rendered, previous }, exceptions)))
}

/// A value that the template does not decide.
struct Exception<'a> {
    /// The keys that lead to it, from the value in hand.
    path: Vec<&'a str>,
    /// A user-owned value is installed where the user has none. An ignored one is not.
    is_ignored: bool,
}

fn exceptions<'a>(user_owned: &'a [String], ignore_env: &'a [String]) -> Vec<Exception<'a>> {
    let user_owned =
        user_owned.iter().map(|path| Exception { path: path.split('.').collect(), is_ignored: false });
    user_owned
        .chain(ignore_env.iter().map(|key| Exception { path: vec!["env", key], is_ignored: true }))
        .collect()
}

/// The exceptions at or inside the member `name`.
fn inside<'a>(exceptions: &[Exception<'a>], name: &[u8]) -> Vec<Exception<'a>> {
    let matching = exceptions.iter().filter(|it| it.path.first().is_some_and(|key| key.as_bytes() == name));
    matching.map(|it| Exception { path: it.path[1..].to_vec(), is_ignored: it.is_ignored }).collect()
}

fn has_user_owned(value: Node<'_>, exceptions: &[Exception<'_>]) -> bool {
    let has_path = |path: &[&str]| {
        path.iter().try_fold(value, |value, key| Some(value.object().get(key.as_bytes())?.1)).is_some()
    };
    exceptions.iter().any(|it| !it.is_ignored && has_path(&it.path))
}

/// What each of the three texts has at one place.
#[derive(Clone, Copy)]
struct Versions<'a> {
    existing: Option<Node<'a>>,
    rendered: Option<Node<'a>>,
    previous: Option<Node<'a>>,
}

/// The merged value, or `None` if there is to be none.
fn merge_value<'a>(mut at: Versions<'a>, exceptions: &[Exception<'_>]) -> Option<Cow<'a, str>> {
    let text = |value: Option<Node<'a>>| value.map(|value| Cow::Borrowed(value.text()));
    if exceptions.iter().any(|it| it.path.is_empty() && (it.is_ignored || at.existing.is_some())) {
        return text(at.existing);
    }
    let Some(existing) = at.existing else {
        // An object that has only ignored values is not needed either.
        let is_needless = at.rendered.is_some_and(|rendered| !rendered.object().is_empty())
            && merge_members(at, exceptions).is_empty();
        return text(at.rendered).filter(|_| !is_needless);
    };
    // Replacing an object by another kind of value would take the user-owned values inside with it.
    at.rendered =
        at.rendered.filter(|rendered| rendered.is_object() || !has_user_owned(existing, exceptions));

    let is_as_installed = at.previous == Some(existing);
    let template = at.rendered.or(at.previous);
    let (merged, is_empty) = if existing.is_object() && template.is_some_and(Node::is_object) {
        let members = merge_members(at, exceptions);
        (object_of(members.iter().map(|(key, value)| (*key, value))), members.is_empty())
    } else if existing.is_array() && template.is_some_and(Node::is_array) {
        let items = merge_items(at);
        (array_of(items.iter().map(|item| item.text())), items.is_empty())
    } else {
        return text(at.rendered.or(at.existing.filter(|_| !is_as_installed)));
    };
    // A container that the user has emptied is theirs.
    let is_leftover =
        is_empty && at.rendered.is_none() && (is_as_installed || existing.children().next().is_some());
    (!is_leftover).then_some(merged.into())
}

/// The user's keys in their order, and then the template's new ones.
fn merge_members<'a>(at: Versions<'a>, exceptions: &[Exception<'_>]) -> Vec<(&'a str, Cow<'a, str>)> {
    let objects =
        [at.existing, at.rendered, at.previous].map(|value| value.map(Node::object).unwrap_or_default());
    let added = objects[1].iter().filter(|(name, _)| !objects[0].contains_key(*name));
    let mut members = Vec::new();
    for (name, (key, _)) in objects[0].iter().chain(added) {
        let [existing, rendered, previous] = objects.each_ref().map(|object| Some(object.get(name)?.1));
        let value = merge_value(Versions { existing, rendered, previous }, &inside(exceptions, name));
        members.extend(value.map(|value| (key.text(), value)));
    }
    members
}

/// The user's items without those that the template has dropped, and then the template's new ones.
fn merge_items(at: Versions<'_>) -> Vec<Node<'_>> {
    let [existing, rendered, previous] = [at.existing, at.rendered, at.previous].map(|value| {
        Vec::from_iter(value.filter(|value| value.is_array()).into_iter().flat_map(Node::children))
    });
    let [in_existing, in_rendered, in_previous] =
        [&existing, &rendered, &previous].map(HashSet::<_>::from_iter);
    let kept = existing.iter().filter(|item| in_rendered.contains(item) || !in_previous.contains(item));
    let merged: Vec<_> =
        kept.chain(rendered.iter().filter(|item| !in_existing.contains(item))).copied().collect();
    // An array with nothing of the user's gets the template's order too, which matters for a command's arguments.
    if existing == previous || merged == previous { rendered } else { merged }
}
