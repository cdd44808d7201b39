//! An installer's `settings.json`: its template wins, but for the values that belong to the user.

use codex_pair_core::json::{self, Json, Raw, ToJson};
use codex_pair_core::{Error, Result, text};

use crate::ordered::Ordered;

/// The keys that lead to a value, from the outside in.
pub type KeyPath<'a> = Vec<&'a str>;

/// The template `rendered`, with the values that `existing` has at the `user_owned` paths.
pub fn merge(existing: &[u8], rendered: &[u8], user_owned: &[KeyPath<'_>]) -> Result<String> {
    let (existing, rendered) = (text::decode(existing), text::decode(rendered));
    let template = parse("rendered", &rendered)?;
    if existing.trim_ascii().is_empty() {
        return Ok(rendered.into_owned());
    }
    let merged = keep_all(parse("existing", &existing)?, template, user_owned);
    Ok(json::pretty(Json::trusted(&merged.0), "  ") + "\n")
}

/// Whether `existing` differs from the template in a top-level key that the template has, or in `env`.
pub fn drifted(
    existing: &[u8],
    rendered: &[u8],
    user_owned: &[KeyPath<'_>],
    ignore_env: &[String],
) -> Result<bool> {
    let (existing, rendered) = (text::decode(existing), text::decode(rendered));
    let (existing, template) = (parse("existing", &existing)?, parse("rendered", &rendered)?);
    // A merge may add the objects around a user's value, and its own result must not count as drift.
    let merged = keep_all(existing, template, user_owned);
    let ignored: Vec<KeyPath> = ignore_env.iter().map(|key| vec!["env", key]).collect();
    let [have, want] = [existing.to_raw(), merged].map(|settings| {
        user_owned.iter().chain(&ignored).fold(settings, |rest, path| without(view(&rest), path))
    });
    let (have, want) = (view(&have), view(&want));

    let [have_env, want_env] = [have, want].map(|settings| members(settings.get("env")));
    let same_env = have_env.iter().chain(want_env.iter()).all(|(key, _)| agree(&have_env, &want_env, key));
    let [have, want, template] = [have, want, template].map(|settings| members(Some(settings)));
    Ok(!same_env || template.iter().any(|(key, _)| !key.is("env") && !agree(&have, &want, key)))
}

/// An error names the argument, since the caller knows the files and we do not.
fn parse<'a>(argument: &str, text: &'a str) -> Result<Json<'a>> {
    let (cause, offset) =
        (format!("{argument} is not a JSON object"), text.len() - text.trim_ascii_start().len());
    match Json::parse(text) {
        Ok(settings) if settings.is_object() => Ok(settings),
        Ok(_) => Err(json::syntax_error(&cause, text, offset)),
        Err(error) => {
            let (line, column) = error.position().unwrap_or((1, 1));
            Err(Error::new(error.code(), &format!("{argument} is {}", error.cause())).on_line(line, column))
        }
    }
}

fn view(raw: &Raw) -> Json<'_> {
    Json::trusted(&raw.0)
}

/// An object's members as JavaScript sees them: a repeated key has its first place and its last value.
fn members(object: Option<Json<'_>>) -> Ordered<Json<'_>> {
    let mut members = Ordered::default();
    for (key, value) in object.map(|object| object.members().0).unwrap_or_default() {
        *members.entry(key, value) = value;
    }
    members
}

fn keep_all(existing: Json<'_>, template: Json<'_>, paths: &[KeyPath<'_>]) -> Raw {
    paths
        .iter()
        .fold(template.to_raw(), |merged, path| keep(existing, Some(view(&merged)), path).unwrap_or(merged))
}

/// `template` with the value that `existing` has at `path`, or `None` if that changes nothing.
fn keep(existing: Json<'_>, template: Option<Json<'_>>, path: &[&str]) -> Option<Raw> {
    let Some((key, inner_path)) = path.split_first() else { return Some(existing.to_raw()) };
    if !existing.is_object() {
        return None;
    }
    let inner_template = template.and_then(|template| template.get(key));
    let kept = existing.get(key).and_then(|inner| keep(inner, inner_template, inner_path));
    let mut merged = members(template);
    if let Some(kept) = kept.as_ref().map(view) {
        *merged.entry(view(&key.to_json()), kept) = kept;
    }
    Some(merged.to_json())
}

fn without(value: Json<'_>, path: &[&str]) -> Raw {
    let Some((name, inner_path)) = path.split_first().filter(|_| value.is_object()) else {
        return value.to_raw();
    };
    let mut rest = json::Object::new();
    for (key, inner) in value.members().0 {
        if !key.is(name) {
            rest.push(&key, &inner);
        } else if !inner_path.is_empty() {
            rest.push(&key, &without(inner, inner_path));
        }
    }
    rest.to_json()
}

/// Whether both lack `key`, or have the same value for it.
fn agree(one: &Ordered<Json<'_>>, other: &Ordered<Json<'_>>, key: Json<'_>) -> bool {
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
        one.iter().count() == other.iter().count()
            && one.iter().zip(other.iter()).all(|(a, b)| a.0.same_scalar(b.0) && same(*a.1, *b.1))
    } else {
        one.same_scalar(other)
    }
}
