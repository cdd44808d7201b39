//! Where everything lies, and the rule that nothing is written through a link below `.codex-pair/`.

use crate::io::require_folder;
use crate::json::Json;
use crate::staged::{self, Staged};
use crate::{Code, Error, Io, Result, hash, path};

/// The folder in a project that holds everything.
pub const ROOT: &str = ".codex-pair";

/// A place below [`ROOT`], as the names that lead to it.
pub type Place<'a> = &'a [&'a str];

pub(crate) const CONTEXT: Place = &["context.md"];
pub(crate) const LOG: Place = &["log.jsonl"];
pub(crate) const CACHE: Place = &["cache"];
pub(crate) const STATE: Place = &["state"];
pub(crate) const PAUSED: Place = &["state", "paused"];
pub(crate) const FAILURES: Place = &["state", "failures.json"];
pub(crate) const LEGACY_ACKS: Place = &["state", "acks.json"];
pub(crate) const ACKS: Place = &["state", "acks"];
pub(crate) const INFLIGHT: Place = &["state", "inflight"];
pub(crate) const REPETITIONS: Place = &["state", "repetitions"];
pub(crate) const LOCKS: Place = &["state", "locks"];

/// The name of an acknowledgement's file.
pub fn ack_name(hash: &str) -> String {
    hash::hex(hash.as_bytes()) + ".json"
}

/// The name of a reviewed file's inflight lock.
pub fn inflight_name(file: &[u8]) -> String {
    hash::short_hex(file)
}

/// The name of a reviewed file's repetition counts.
pub fn repetitions_name(file: &str) -> String {
    hash::short_hex(file.as_bytes()) + ".json"
}

/// The folder and the file of a cache entry. A key that would be a path is replaced by its hash.
pub fn cache_names(key: &str) -> [String; 2] {
    let (prefix, rest) = key.split_at(key.char_indices().nth(2).map_or(key.len(), |(at, _)| at));
    let names = [prefix.to_owned(), format!("{rest}.json")];
    // Windows drops the dots and spaces that end a name.
    if names.iter().all(|name| path::is_plain_name(name)) && !matches!(prefix, ". " | "  ") {
        names
    } else {
        cache_names(&hash::hex(key.as_bytes()))
    }
}

/// Which missing folders a step may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Make {
    /// None.
    Nothing,
    /// All but `.codex-pair/` itself, which people delete to switch the plugin off.
    BelowRoot,
    /// All of them.
    Everything,
}

/// One project's `.codex-pair/` folder.
pub struct Project<'a> {
    pub(crate) io: &'a Io,
    pub(crate) root: String,
}

impl<'a> Project<'a> {
    /// The project whose top folder is `marker_dir`, an absolute path.
    pub fn new(io: &'a Io, marker_dir: &str) -> Self {
        Self { io, root: path::join(marker_dir, ROOT) }
    }

    /// The project that has `place` at `path`, if the path has that shape.
    pub(crate) fn containing(io: &'a Io, mut path: &str, place: Place) -> Option<Self> {
        for name in place.iter().rev() {
            path = path::parent(path).filter(|_| path::name(path) == *name)?;
        }
        (path::name(path) == ROOT).then(|| Self { io, root: path.to_owned() })
    }

    /// The path of `place`, for reading.
    pub(crate) fn path(&self, place: Place) -> String {
        path::below(&self.root, place)
    }

    /// The path of a folder, for writing: it exists, and no link leads to it from the root.
    pub(crate) async fn folder(&self, place: Place<'_>, make: Make) -> Result<String> {
        let io = self.io;
        let mut steps: Vec<String> = (1..=place.len()).map(|depth| self.path(&place[..depth])).collect();
        for (step, found) in steps.iter().zip(io.lstat_each(&steps).await) {
            match (found?, make) {
                (Some(stat), _) => require_folder(stat.kind, step)?,
                (None, Make::Nothing) => return Err(Error::system(Code::NotFound, "lstat", step)),
                (None, Make::BelowRoot) => drop(io.make_dir(step, 0o777).await?),
                (None, Make::Everything) => drop(io.make_dirs(step, 0o777).await?),
            }
        }
        Ok(steps.pop().unwrap_or_else(|| self.root.clone()))
    }

    /// An empty temporary file. It lies in the root where the locks folder cannot be made or written.
    pub(crate) async fn stage(&self, make: Make) -> Result<Staged> {
        let io = self.io;
        if let Some(locks) = io.hide(self.folder(LOCKS, make).await) {
            staged::clear_orphans(io, &locks).await;
            if let Some(staged) = io.hide(Staged::create(io, &locks, 0o666).await) {
                return Ok(staged);
            }
        }
        staged::clear_orphans(io, &self.root).await;
        Staged::create(io, &self.root, 0o666).await
    }

    /// A state file's text. `None` if it is absent or damaged, an error if it is there but cannot be read.
    pub(crate) async fn read_json(&self, path: &str) -> Result<Option<String>> {
        let checked = match self.io.read_text(path).await {
            Ok(Some(text)) => {
                Json::parse(&text).map(|json| Some(json.text().to_owned())).map_err(|e| e.at(path))
            }
            other => other,
        };
        match checked {
            Err(error) if error.means_damaged() => {
                self.io.note(&error);
                Ok(None)
            }
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cache_key_leaves_its_folder() {
        assert_eq!(cache_names("0123abcd"), ["01", "23abcd.json"]);
        for key in ["", ".", "..x", "..../package", "ab/../../x", "ab\\..\\x", "/etc/x", "C:x", "ab\0", ". x"]
        {
            assert_eq!(cache_names(key), cache_names(&hash::hex(key.as_bytes())), "{key:?}");
        }
    }
}
