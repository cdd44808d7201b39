//! What a test does to the disk directly, as a program that skips us would, and what it sees there.

use std::collections::BTreeMap;

use codex_pair_core::sys::{Access, Entry, Kind};

use super::{Content, Disk, Opener, ROOT};
use crate::durable::{Image, Names};

impl Disk {
    /// Writes a file, and makes its folders.
    pub fn put(&mut self, path: &str, bytes: &[u8]) {
        self.force(path, Content::File(bytes.to_vec()));
    }

    /// Makes a symbolic link, and its folders.
    pub fn symlink(&mut self, path: &str, target: &str) {
        self.force(path, Content::Link(target.to_owned()));
    }

    /// A file's bytes.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        match &self.nodes[self.find(path, true).ok()?].content {
            Content::File(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A file's permission bits and its attributes.
    pub fn permissions(&self, path: &str) -> Option<(u32, u32)> {
        let node = &self.nodes[self.find(path, false).ok()?];
        Some((node.mode, node.attributes))
    }

    /// Sets what [`permissions`](Self::permissions) gives.
    pub fn set_permissions(&mut self, path: &str, (mode, attributes): (u32, u32)) {
        let inode = self.find(path, false).expect("it is there");
        (self.nodes[inode].mode, self.nodes[inode].attributes) = (mode, attributes);
    }

    /// Opens a file as a program that skips us would, and leaves it open.
    pub fn keep_open(&mut self, path: &str) {
        self.open(Opener { task: usize::MAX, kernel: 0 }, path, Access::Read, 0).expect("it is there");
    }

    /// Every path below `folder`. A folder's ends in `/`, and links are not followed.
    pub fn paths(&self, folder: &str) -> Vec<String> {
        let mut paths = Vec::new();
        for Entry { name, kind } in self.list(folder).unwrap_or_default() {
            let path = format!("{folder}/{name}");
            if kind == Kind::Folder {
                paths.push(format!("{path}/"));
                paths.extend(self.paths(&path));
            } else {
                paths.push(path);
            }
        }
        paths
    }

    /// Removes a file, or a folder with all that it holds.
    pub fn remove(&mut self, path: &str) {
        self.unname(path).expect("it is there");
    }

    /// Flushes everything.
    pub fn sync(&self) {
        (0..self.nodes.len()).for_each(|inode| self.flush(inode));
    }

    /// Drops what was not flushed. No process may be alive.
    pub fn cut_power(&mut self, names: Names) {
        let folders = (0..self.nodes.len()).filter(|&inode| self.children(inode).is_ok());
        folders.filter(|_| names == Names::Kept).for_each(|folder| self.flush(folder));
        let left = self.nodes[ROOT].durable.walk("");
        *self = Self::new(self.now);
        for (path, image) in left.into_iter().skip(1) {
            let content = match image {
                Image::File(bytes) => Content::File(bytes),
                Image::Folder(_) => Content::Folder(BTreeMap::new()),
                Image::Link(target) => Content::Link(target),
            };
            self.force(&path, content);
        }
    }

    /// How many files are open.
    pub fn open_files(&self) -> usize {
        self.files.len()
    }

    fn force(&mut self, path: &str, content: Content) {
        for (end, _) in path.match_indices('/').skip(1) {
            let _ = self.create(&path[..end], Content::Folder(BTreeMap::new()), 0o777);
        }
        let _ = self.unname(path);
        self.create(path, content, 0o666).expect("its folder was just made");
    }
}
