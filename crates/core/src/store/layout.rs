//! The names of a store's folders and files: `<dir>/<name>/store-v1/<scope>/key-<key>.jsonl`.
//!
//! `js/store/absent.js` predicts the plain ones, to answer for a missing key without a backend.

use crate::format::{Json, hash};
use crate::sys::{Entry, Io, Kind, path};

/// The folder of this version of the format, inside a store's own.
pub const FORMAT: &str = "store-v1";

const MAX_PLAIN: usize = 64;
const MAX_HINT: usize = 24;

/// Encodes a caller's text as part of a file's name. Different texts get different names, even on a
/// case-insensitive disk.
pub(super) fn spell(text: Json<'_>) -> String {
    let bytes = text.string_bytes().unwrap_or_default();
    if is_plain(&bytes) {
        return bytes.into_iter().map(char::from).collect();
    }
    let hint = bytes.iter().map(u8::to_ascii_lowercase).filter(|&byte| is_kept(byte)).take(MAX_HINT);
    hint.map(char::from).collect::<String>() + "+" + &digest(&bytes)
}

/// Whether a text goes into a file's name as it is. Any other is hashed.
pub(super) fn is_plain(text: &[u8]) -> bool {
    (1..=MAX_PLAIN).contains(&text.len()) && text.iter().copied().all(is_kept) && !is_device(text)
}

fn is_kept(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')
}

/// Whether Windows reserves this name for a device.
fn is_device(name: &[u8]) -> bool {
    match name.split_at_checked(3) {
        Some((b"con" | b"prn" | b"aux" | b"nul", rest)) => rest.is_empty(),
        Some((b"com" | b"lpt", rest)) => matches!(rest, [b'0'..=b'9']),
        _ => false,
    }
}

fn digest(bytes: &[u8]) -> String {
    hash::hex(bytes)[..32].to_owned()
}

/// The name of a scope's folder.
pub(super) async fn scope(io: &Io, session_id: Option<Json<'_>>, project_dir: Option<&str>) -> String {
    let session = session_id.map(|id| format!("session-{}", spell(id)));
    let Some(project) = project_dir else { return session.unwrap_or_else(|| "user".to_owned()) };
    let project = format!("project-{}", digest(one_spelling(io, project).await.as_bytes()));
    session.map_or_else(|| project.clone(), |session| format!("{project}-{session}"))
}

pub(super) fn is_scope(name: &str) -> bool {
    path::is_plain_name(name)
        && (name == "user" || name.starts_with("session-") || name.starts_with("project-"))
}

/// Splits the name of a session's scope into what comes before the session's id, and that id as it is spelled.
pub fn split_session(scope: &str) -> Option<(&str, &str)> {
    Some(scope.split_at(scope.find("session-")? + "session-".len()))
}

/// The real path of as much of `folder` as exists, so that a project keeps its scope when it is deleted.
async fn one_spelling(io: &Io, folder: &str) -> String {
    // The addon keeps these prefixes of Windows where Node drops them.
    io.real_path_even_if_gone(folder).await.replacen(r"\\?\UNC\", r"\\", 1).replacen(r"\\?\", "", 1)
}

/// The file that holds a key's value, or the newest items of a long queue.
pub(super) fn head(scope: &str, key: &str) -> String {
    path::join(scope, &format!("key-{key}.jsonl"))
}

/// The folder that holds the older items of a long queue.
pub(super) fn parts(scope: &str, key: &str) -> String {
    path::join(scope, &format!("key-{key}.parts"))
}

/// The file that holds a hashed key and session id as they were given.
pub(super) fn names(scope: &str, key: &str) -> String {
    path::join(scope, &format!("key-{key}.names"))
}

/// The keys, as they are spelled, that have any file or a lock among a scope's `entries`.
pub(super) fn keys(entries: &[Entry]) -> Vec<&str> {
    fn key(entry: &Entry) -> Option<&str> {
        let between = |start, end| entry.name.strip_prefix(start)?.strip_suffix(end);
        match entry.kind {
            Kind::File => between("key-", ".jsonl").or_else(|| between("key-", ".names")),
            Kind::Folder => between("key-", ".parts").or_else(|| between(".key-", ".jsonl.claims")),
            _ => None,
        }
    }
    let mut keys: Vec<&str> = entries.iter().filter_map(key).collect();
    // The listing is sorted, so a key's files are neighbours. Only its lock may name it a second time.
    keys.dedup();
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_text_stands_for_itself() {
        let spelled = |text: &str| spell(Json::trusted(&format!("\"{text}\"")));
        assert_eq!(["my-plugin", "console", "com10"].map(spelled), ["my-plugin", "console", "com10"]);
        assert_eq!(spelled(""), "+e3b0c44298fc1c149afbf4c8996fb924");
        for (text, hint) in [("../A.ts", "ats+"), ("nul", "nul+"), ("com1", "com1+"), ("\\ud83d", "+")] {
            assert_eq!(spelled(text).split_at(hint.len()).0, hint);
        }
    }
}
