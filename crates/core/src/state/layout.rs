//! Where everything lies, and the rule that nothing is written through a link below `.codex-pair/`.

use crate::format::hash;
use crate::owner::{TempFile, orphans};
use crate::sys::{Access, Code, Durability, Error, Io, Result, path, require_folder};

/// The folder in a project that holds everything.
pub const ROOT: &str = ".codex-pair";

/// A path below [`ROOT`], as its components.
pub type Place<'a> = &'a [&'a str];

pub use places::*;

#[allow(missing_docs, reason = "docs/format.md describes each")]
mod places {
    use super::Place;

    pub const CONTEXT: Place = &["context.md"];
    pub const LOG: Place = &["log.jsonl"];
    pub const CACHE: Place = &["cache"];
    pub const STATE: Place = &["state"];
    pub const PAUSED: Place = &["state", "paused"];
    pub const FAILURES: Place = &["state", "failures.json"];
    pub const LEGACY_ACKS: Place = &["state", "acks.json"];
    pub const ACKS: Place = &["state", "acks"];
    pub const INFLIGHT: Place = &["state", "inflight"];
    pub const KILLED: Place = &["state", "killed"];
    pub const REVIEWING: Place = &["state", "reviewing"];
    pub const REPETITIONS: Place = &["state", "repetitions"];
    pub const LOCKS: Place = &["state", "locks"];
}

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

/// Which missing folders may be created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Make {
    /// None.
    Nothing,
    /// All but `.codex-pair/` itself, which people delete to switch the plugin off.
    BelowRoot,
    /// All of them.
    Everything,
}

/// One project's `.codex-pair/` folder.
pub struct Project<'a> {
    /// The file system.
    pub io: &'a Io,
    /// The path of `.codex-pair/`.
    pub root: String,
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

    /// The folder that holds `.codex-pair/`.
    pub fn top(&self) -> &str {
        path::parent(&self.root).unwrap_or(&self.root)
    }

    /// The path of `place`, for reading.
    pub fn path(&self, place: Place) -> String {
        path::below(&self.root, place)
    }

    /// The path of a folder, for writing: it exists, and no link leads to it from the root.
    pub async fn folder(&self, place: Place<'_>, make: Make) -> Result<String> {
        let io = self.io;
        let mut steps: Vec<String> = (1..=place.len()).map(|depth| self.path(&place[..depth])).collect();
        for (step, found) in steps.iter().zip(io.lstat_each(&steps).await) {
            match (found?, make) {
                (Some(stat), _) => require_folder(stat.kind, step)?,
                (None, Make::Nothing) => return Err(Error::system(Code::NotFound, "lstat", step)),
                (None, Make::BelowRoot) => drop(io.create_dir(step, 0o777).await?),
                (None, Make::Everything) => drop(io.create_dir_all(step, 0o777, Durability::Cached).await?),
            }
        }
        Ok(steps.pop().unwrap_or_else(|| self.root.clone()))
    }

    /// Makes the names in a folder survive a power cut, and the folders that lead to it, which may be new.
    pub async fn flush(&self, place: Place<'_>) {
        for depth in (0..=place.len()).rev() {
            self.io.flush_folder(&self.path(&place[..depth])).await;
        }
        self.io.flush_folder(self.top()).await;
    }

    /// An empty temporary file. It lies in the root where the locks folder cannot be made or written.
    pub(crate) async fn temp_file(&self, make: Make) -> Result<TempFile> {
        self.temp_file_as(make, Access::Create).await
    }

    pub(crate) async fn temp_file_as(&self, make: Make, access: Access) -> Result<TempFile> {
        let io = self.io;
        if let Some(locks) = io.log_err(self.folder(LOCKS, make).await) {
            orphans::clear_orphans(io, &locks).await;
            if let Some(temp) = io.log_err(TempFile::create_as(io, &locks, access, 0o666).await) {
                return Ok(temp);
            }
        }
        orphans::clear_orphans(io, &self.root).await;
        TempFile::create_as(io, &self.root, access, 0o666).await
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
