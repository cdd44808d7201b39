//! A POSIX file system, as far as the core uses one. `platform.rs` adds what macOS and Windows do differently.
//! This file has its tree of names.

mod arrange;
mod files;
mod ops;

use std::collections::BTreeMap;

use codex_pair_core::sys::{Code, Entry, Handle, Kind, Stat};

use crate::durable::{Durable, Image};

type Inode = usize;
const ROOT: Inode = 0;

enum Content {
    File(Vec<u8>),
    Folder(BTreeMap<String, Inode>),
    Link(String),
}

struct Node {
    content: Content,
    durable: Durable,
    mode: u32,
    owner: (u32, u32),
    /// Stands for its access control list and extended attributes.
    attributes: u32,
    modified: u64,
    /// Names and open files. At zero the inode's number is free, and like ext4 we use it again at once.
    references: u32,
}

/// Who has a file open. A lock shows only on its own kernel.
#[derive(Clone, Copy)]
pub(crate) struct Opener {
    pub(crate) task: usize,
    pub(crate) kernel: u32,
}

struct Open {
    by: Opener,
    /// The name that it was opened by.
    path: String,
    inode: Inode,
    /// `None` appends.
    position: Option<usize>,
    /// Whether its kernel lock, if it has one, is shared.
    lock: Option<bool>,
}

/// The files of a machine, and its clock.
pub struct Disk {
    pub(crate) now: u64,
    nodes: Vec<Node>,
    files: BTreeMap<Handle, Open>,
    last_handle: Handle,
}

impl Disk {
    pub(crate) fn new(now: u64) -> Self {
        let root = Node {
            content: Content::Folder(BTreeMap::new()),
            durable: Durable::new(Image::Folder(BTreeMap::new())),
            mode: 0o755,
            owner: (0, 0),
            attributes: 0,
            modified: now,
            references: 1,
        };
        Self { now, nodes: vec![root], files: BTreeMap::new(), last_handle: 0 }
    }

    fn flush(&self, inode: Inode) {
        let durable_of =
            |(name, &child): (&String, &Inode)| (name.clone(), self.nodes[child].durable.clone());
        self.nodes[inode].durable.set(match &self.nodes[inode].content {
            Content::File(bytes) => Image::File(bytes.clone()),
            Content::Folder(children) => Image::Folder(children.iter().map(durable_of).collect()),
            Content::Link(target) => Image::Link(target.clone()),
        });
    }

    fn children(&self, folder: Inode) -> Result<&BTreeMap<String, Inode>, Code> {
        match &self.nodes[folder].content {
            Content::Folder(children) => Ok(children),
            _ => Err(Code::NotFolder),
        }
    }

    fn find(&self, path: &str, follow: bool) -> Result<Inode, Code> {
        let Some((folder, name)) = path.rsplit_once('/').filter(|_| path != "/") else { return Ok(ROOT) };
        let inode = *self.children(self.find(folder, true)?)?.get(name).ok_or(Code::NotFound)?;
        match &self.nodes[inode].content {
            Content::Link(target) if follow && target.starts_with('/') => self.find(target, true),
            Content::Link(target) if follow => self.find(&format!("{folder}/{target}"), true),
            _ => Ok(inode),
        }
    }

    fn real_path(&self, path: &str) -> Result<String, Code> {
        let Some((folder, name)) = path.rsplit_once('/') else { return Ok(String::new()) };
        match &self.nodes[self.find(path, false)?].content {
            Content::Link(target) if target.starts_with('/') => self.real_path(target),
            Content::Link(target) => self.real_path(&format!("{folder}/{target}")),
            _ => Ok(format!("{}/{name}", self.real_path(folder)?)),
        }
    }

    /// The folder that holds `path`, and the name in it.
    fn slot<'a>(&mut self, path: &'a str) -> Result<(&mut BTreeMap<String, Inode>, &'a str), Code> {
        let (folder, name) = path.rsplit_once('/').expect("paths are absolute");
        let folder = self.find(folder, true)?;
        match &mut self.nodes[folder].content {
            Content::Folder(children) => Ok((children, name)),
            _ => Err(Code::NotFolder),
        }
    }

    fn name(&mut self, path: &str, inode: Inode) -> Result<(), Code> {
        let (children, name) = self.slot(path)?;
        if children.contains_key(name) {
            return Err(Code::Exists);
        }
        children.insert(name.to_owned(), inode);
        self.nodes[inode].references += 1;
        Ok(())
    }

    fn unname(&mut self, path: &str) -> Result<(), Code> {
        let (children, name) = self.slot(path)?;
        let inode = children.remove(name).ok_or(Code::NotFound)?;
        self.nodes[inode].references -= 1;
        Ok(())
    }

    fn create(&mut self, path: &str, content: Content, mode: u32) -> Result<Inode, Code> {
        let durable = Durable::new(match &content {
            Content::File(_) => Image::File(Vec::new()),
            Content::Folder(_) => Image::Folder(BTreeMap::new()),
            Content::Link(target) => Image::Link(target.clone()),
        });
        let node = Node {
            content,
            durable,
            mode: mode & !0o022,
            owner: (0, 0),
            attributes: 0,
            modified: self.now,
            references: 0,
        };
        let inode = self.nodes.iter().position(|node| node.references == 0).unwrap_or(self.nodes.len());
        self.nodes.splice(inode..(inode + 1).min(self.nodes.len()), [node]);
        self.name(path, inode).map(|()| inode)
    }

    fn stat(&self, inode: Inode) -> Stat {
        let Node { content, mode, owner: (uid, gid), modified, .. } = &self.nodes[inode];
        let (kind, size) = match content {
            Content::File(bytes) => (Kind::File, bytes.len() as u64),
            Content::Folder(_) => (Kind::Folder, 0),
            Content::Link(_) => (Kind::Link, 0),
        };
        Stat {
            kind,
            size,
            modified_ms: *modified as f64,
            inode: inode as u64,
            mode: *mode,
            uid: *uid,
            gid: *gid,
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Entry>, Code> {
        let children = self.children(self.find(path, true)?)?;
        Ok(children
            .iter()
            .map(|(name, &inode)| Entry { name: name.clone(), kind: self.stat(inode).kind })
            .collect())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<(), Code> {
        let inode = self.find(from, false)?;
        self.slot(to)?;
        if let Ok(old) = self.find(to, false) {
            self.children(old).map_or(Ok(()), |_| Err(Code::IsFolder))?;
            self.unname(to)?;
        }
        self.name(to, inode)?;
        self.unname(from)
    }
}
