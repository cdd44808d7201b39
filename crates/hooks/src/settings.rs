//! An installer's `settings.json`: its template wins, but for the values that belong to the user.

use codex_pair_core::format::{Json, JsonBuf, Map, json, text};
use codex_pair_core::sys::Result;

/// The keys that lead to a value, from the outside in.
type KeyPath<'a> = Vec<&'a str>;

fn key_paths(dotted: &[String]) -> Vec<KeyPath<'_>> {
    dotted.iter().map(|path| path.split('.').collect()).collect()
}

/// The template `rendered`, with the values that `existing` has at the `user_owned` paths.
pub fn merge(existing: &[u8], rendered: &[u8], user_owned: &[String]) -> Result<String> {
    let (existing, rendered) = (text::decode(existing), text::decode(rendered));
    let template = parse("rendered", &rendered)?;
    if existing.trim_ascii().is_empty() {
        return Ok(rendered.into_owned());
    }
    let merged = keep_all(parse("existing", &existing)?, template, &key_paths(user_owned));
    Ok(json::pretty(merged.as_json(), "  ") + "\n")
}

/// Whether `existing` differs from the template in a top-level key that the template has, or in `env`.
pub fn drifted(
    existing: &[u8],
    rendered: &[u8],
    user_owned: &[String],
    ignore_env: &[String],
) -> Result<bool> {
    let (existing, rendered) = (text::decode(existing), text::decode(rendered));
    let (existing, template) = (parse("existing", &existing)?, parse("rendered", &rendered)?);
    let user_owned = &key_paths(user_owned);
    // A merge may add the objects around a user's value, and its own result must not count as drift.
    let merged = keep_all(existing, template, user_owned);
    let ignored: Vec<KeyPath> = ignore_env.iter().map(|key| vec!["env", key]).collect();
    let [have, want] = [existing.to_buf(), merged].map(|settings| {
        user_owned.iter().chain(&ignored).fold(settings, |rest, path| without(rest.as_json(), path))
    });
    let (have, want) = (have.as_json(), want.as_json());

    let [have_env, want_env] = [have, want].map(|settings| members(settings.get("env")));
    let same_env = have_env.iter().chain(want_env.iter()).all(|(key, _)| agree(&have_env, &want_env, key));
    let [have, want, template] = [have, want, template].map(|settings| members(Some(settings)));
    Ok(!same_env || template.iter().any(|(key, _)| !key.is("env") && !agree(&have, &want, key)))
}

/// An error names the argument, since the caller knows the files and we do not.
fn parse<'a>(argument: &str, text: &'a str) -> Result<Json<'a>> {
    let settings = Json::parse(text).map_err(|error| error.about(argument))?;
    let offset = text.len() - text.trim_ascii_start().len();
    settings
        .is_object()
        .then_some(settings)
        .ok_or_else(|| json::syntax_error("not a JSON object", text, offset).about(argument))
}

fn members(object: Option<Json<'_>>) -> Map<Json<'_>> {
    let mut members = Map::default();
    for (key, value) in object.map(|object| object.members().0).unwrap_or_default() {
        members.insert(key, value);
    }
    members
}

fn keep_all(existing: Json<'_>, template: Json<'_>, paths: &[KeyPath<'_>]) -> JsonBuf {
    paths.iter().fold(template.to_buf(), |merged, path| {
        keep(existing, Some(merged.as_json()), path).unwrap_or(merged)
    })
}

/// `template` with the value that `existing` has at `path`, or `None` if that changes nothing.
fn keep(existing: Json<'_>, template: Option<Json<'_>>, path: &[&str]) -> Option<JsonBuf> {
    let Some((key, inner_path)) = path.split_first() else { return Some(existing.to_buf()) };
    if !existing.is_object() {
        return None;
    }
    let inner_template = template.and_then(|template| template.get(key));
    let kept = existing.get(key).and_then(|inner| keep(inner, inner_template, inner_path));
    let mut merged = members(template);
    if let Some(kept) = kept.as_ref().map(JsonBuf::as_json) {
        merged.insert(json::to_json(key).as_json(), kept);
    }
    Some(json::to_json(&merged))
}

fn without(value: Json<'_>, path: &[&str]) -> JsonBuf {
    let Some((name, inner_path)) = path.split_first().filter(|_| value.is_object()) else {
        return value.to_buf();
    };
    let rest = value.members().0.into_iter().filter(|(key, _)| !(key.is(name) && inner_path.is_empty()));
    json::object(rest.map(|(key, inner)| (key, without(inner, if key.is(name) { inner_path } else { &[] }))))
}

/// Whether both lack `key`, or have the same value for it.
fn agree(one: &Map<Json<'_>>, other: &Map<Json<'_>>, key: Json<'_>) -> bool {
    match (one.get(key), other.get(key)) {
        (Some(&one), Some(&other)) => same(one, other),
        (one, other) => one.is_none() && other.is_none(),
    }
}

/// Whether two values are the same but for white space and spelling. The order of keys counts.
fn same(one: Json<'_>, other: Json<'_>) -> bool {
    if one.text() == other.text() {
        true
    } else if one.is_array() && other.is_array() {
        let (one, other) = (one.items(), other.items());
        one.len() == other.len() && one.into_iter().zip(other).all(|(one, other)| same(one, other))
    } else if one.is_object() && other.is_object() {
        let (one, other) = (members(Some(one)), members(Some(other)));
        one.iter().len() == other.iter().len()
            && one.iter().zip(other.iter()).all(|(a, b)| a.0.same_scalar(b.0) && same(*a.1, *b.1))
    } else {
        one.same_scalar(other)
    }
}
