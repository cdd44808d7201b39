//! One file under several names: hooks log the path that the agent used, which may lead through links.

use std::collections::BTreeMap;

use codex_pair_core::format::hash;
use codex_pair_core::state::Project;
use codex_pair_core::sys::{Io, Kind, path};

use crate::plugin::entry::Entry;

/// Bounds the memory for a log that names ever new files.
const MAX_REMEMBERED: usize = 20_000;

/// A source file as it is now.
#[derive(Clone)]
pub(crate) struct Source {
    /// Its path without links. For a file that is gone, those of the folders that remain are resolved.
    pub(crate) real: String,
    /// `None` if it is gone.
    pub(crate) modified_ms: Option<f64>,
}

impl Source {
    pub(crate) async fn at(io: &Io, file: &str) -> Self {
        if let Ok(Some(stat)) = io.stat(file).await
            && stat.kind != Kind::Folder
        {
            return Self { real: io.real_path(file).await, modified_ms: Some(stat.modified_ms) };
        }
        Self { real: path::join(&real_folder(io, file).await, path::name(file)), modified_ms: None }
    }

    /// Whether it was written after `time`. The log has whole milliseconds.
    pub(crate) fn changed_since(&self, time: Option<f64>) -> bool {
        self.modified_ms.zip(time).is_some_and(|(modified, time)| modified.floor() > time)
    }
}

/// The folder of `file` without links, even if that folder is gone too.
pub(crate) async fn real_folder(io: &Io, file: &str) -> String {
    io.real_path_even_if_gone(path::parent(file).unwrap_or(file)).await
}

/// Looks each spelling up once, however often the log has it.
pub(crate) struct Sources<'a> {
    io: &'a Io,
    real_top: String,
    known: BTreeMap<String, Source>,
    /// By real path. `None` for a file that cannot be read.
    content_hashes: BTreeMap<String, Option<String>>,
}

impl<'a> Sources<'a> {
    pub(crate) async fn new(project: &Project<'a>) -> Self {
        let real_top = project.io.real_path(project.top()).await;
        Self { io: project.io, real_top, known: BTreeMap::new(), content_hashes: BTreeMap::new() }
    }

    pub(crate) async fn get(&mut self, file: &str) -> Source {
        if let Some(source) = self.known.get(file) {
            return source.clone();
        }
        if self.known.len() == MAX_REMEMBERED {
            self.known.clear();
        }
        let source = Source::at(self.io, file).await;
        self.known.insert(file.to_owned(), source.clone());
        source
    }

    /// Whether `source` now holds the text that has `content_hash`. `None` without a hash, or a file to compare.
    pub(crate) async fn has_text(&mut self, source: &Source, content_hash: Option<String>) -> Option<bool> {
        let content_hash = content_hash.filter(|_| source.modified_ms.is_some())?;
        if !self.content_hashes.contains_key(&source.real) {
            let bytes = self.io.log_err(self.io.read(&source.real).await).flatten();
            // The plugin hashes the text as Node decodes it.
            let hash = bytes.map(|bytes| hash::hex(String::from_utf8_lossy(&bytes).as_bytes()));
            self.content_hashes.insert(source.real.clone(), hash);
        }
        Some(*self.content_hashes[&source.real].as_ref()? == content_hash)
    }

    /// Whether `source` differs from what `review` saw: by its hash, or without one by the times.
    pub(crate) async fn is_outdated(&mut self, review: &Entry<'_>, source: &Source) -> bool {
        match self.has_text(source, review.content_hash()).await {
            Some(has_text) => !has_text,
            None => source.changed_since(review.began(self.io).await),
        }
    }

    /// The path of `source`, relative to the project's top folder.
    pub(crate) fn relative(&self, source: &Source) -> String {
        relative(&self.real_top, &source.real)
    }
}

/// Node's `path.relative`, for absolute paths without `.` and `..`.
pub(crate) fn relative(from: &str, to: &str) -> String {
    let windows = !from.starts_with('/');
    let separator = if windows { "\\" } else { "/" };
    let [from_parts, to_parts] =
        [from, to].map(|path| path.split(separator).filter(|part| !part.is_empty()).collect::<Vec<_>>());
    let same = |(a, b): &(&&str, &&str)| a == b || windows && a.to_lowercase() == b.to_lowercase();
    let shared = from_parts.iter().zip(&to_parts).take_while(same).count();
    if windows && shared == 0 {
        return to.to_owned();
    }
    [&vec![".."; from_parts.len() - shared], &to_parts[shared..]].concat().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_are_spelled_as_node_spells_them() {
        for (from, to, way) in [
            ("/a", "/a/b/c.ts", "b/c.ts"),
            ("/", "/a.ts", "a.ts"),
            ("/a/b", "/a/bc/d.ts", "../bc/d.ts"),
            ("/a", r"/A/b\c", r"../A/b\c"),
            (r"c:\Shop", r"C:\shop\Src\a.ts", r"Src\a.ts"),
            (r"C:\a", r"D:\a\b.ts", r"D:\a\b.ts"),
        ] {
            assert_eq!(relative(from, to), way);
        }
    }
}
