//! A POSIX file system, as far as the core uses one. `platform.rs` adds what macOS and Windows do differently.

use std::collections::BTreeMap;

use codex_pair_core::sys::{Access, Answer, Code, Entry, Handle, Kind, Op, Reply, Stat};

use crate::durable::{Durable, Image, Names};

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

    fn flush(&self, inode: Inode) {
        let durable_of =
            |(name, &child): (&String, &Inode)| (name.clone(), self.nodes[child].durable.clone());
        self.nodes[inode].durable.set(match &self.nodes[inode].content {
            Content::File(bytes) => Image::File(bytes.clone()),
            Content::Folder(children) => Image::Folder(children.iter().map(durable_of).collect()),
            Content::Link(target) => Image::Link(target.clone()),
        });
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

    fn open(&mut self, by: Opener, path: &str, access: Access, mode: u32) -> Result<Handle, Code> {
        let inode = match (access, self.find(path, access != Access::Append)) {
            (Access::Create | Access::Hold, _) | (Access::Append, Err(Code::NotFound)) => {
                self.create(path, Content::File(Vec::new()), mode)?
            }
            (_, found) => found?,
        };
        match self.stat(inode).kind {
            Kind::Link => return Err(Code::Loop),
            Kind::Folder if access != Access::Read => return Err(Code::IsFolder),
            _ => self.nodes[inode].references += 1,
        }
        self.last_handle += 1;
        self.files.insert(
            self.last_handle,
            Open {
                by,
                path: path.to_owned(),
                inode,
                position: (access != Access::Append).then_some(0),
                lock: (access == Access::Hold).then_some(false),
            },
        );
        Ok(self.last_handle)
    }

    pub(crate) fn close(&mut self, file: Handle) {
        if let Some(open) = self.files.remove(&file) {
            self.nodes[open.inode].references -= 1;
        }
    }

    pub(crate) fn close_all(&mut self, task: usize) {
        let files: Vec<Handle> =
            self.files.iter().filter(|(_, open)| open.by.task == task).map(|(&file, _)| file).collect();
        files.into_iter().for_each(|file| self.close(file));
    }

    fn node(&mut self, file: Handle) -> &mut Node {
        &mut self.nodes[self.files[&file].inode]
    }

    fn bytes(&mut self, file: Handle) -> Result<&mut Vec<u8>, Code> {
        match &mut self.node(file).content {
            Content::File(bytes) => Ok(bytes),
            _ => Err(Code::IsFolder),
        }
    }

    fn read(&mut self, file: Handle, offset: u64, len: usize) -> Result<Vec<u8>, Code> {
        let rest = self.bytes(file)?.get(offset as usize..).unwrap_or_default();
        Ok(rest[..len.min(rest.len())].to_vec())
    }

    fn write(&mut self, file: Handle, data: &[u8]) -> Answer {
        let position = self.files[&file].position;
        let bytes = self.bytes(file)?;
        let start = position.unwrap_or(bytes.len());
        bytes.splice(start..bytes.len().min(start + data.len()), data.iter().copied());
        self.files.entry(file).and_modify(|open| open.position = position.map(|_| start + data.len()));
        self.node(file).modified = self.now;
        // Nobody here is root, so a write clears setuid and setgid.
        self.node(file).mode &= !0o6000;
        Ok(Reply::Count(data.len() as u64))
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

    pub(crate) fn is_open(&self, path: &str) -> bool {
        self.find(path, false).is_ok_and(|inode| self.files.values().any(|open| open.inode == inode))
    }

    pub(crate) fn is_appending(&self, file: Handle) -> bool {
        self.files[&file].position.is_none()
    }

    pub(crate) fn opened_as(&self, file: Handle) -> &str {
        &self.files[&file].path
    }

    fn try_lock(&mut self, file: Handle, shared: bool) -> bool {
        let inode = self.files[&file].inode;
        let mut others = self.files.iter().filter(|&(&other, open)| other != file && open.inode == inode);
        let free = others.all(|(_, open)| open.lock.is_none_or(|theirs| theirs && shared));
        self.files.entry(file).and_modify(|open| open.lock = free.then_some(shared));
        free
    }

    pub(crate) fn perform(&mut self, by: Opener, op: Op<'_>) -> Answer {
        match op {
            Op::Open { path, access, mode } => return self.open(by, path, access, mode).map(Reply::Opened),
            Op::Read { file, offset, len } => return self.read(file, offset, len).map(Reply::Bytes),
            Op::Write { file, bytes } => return self.write(file, bytes),
            Op::Copy { file, offset, len, to } => {
                let bytes = self.read(file, offset, len as usize)?;
                return self.write(to, &bytes);
            }
            Op::TryLock { file, shared } => return Ok(Reply::Count(self.try_lock(file, shared).into())),
            Op::IsHeld { path } => {
                let inode = self.find(path, true)?;
                let holds =
                    |open: &Open| open.inode == inode && open.lock.is_some() && open.by.kernel == by.kernel;
                return Ok(Reply::Count(self.files.values().any(holds).into()));
            }
            Op::Touch { path } => {
                let inode = self.find(path, true)?;
                self.nodes[inode].modified = self.now;
            }
            Op::SetModified { file, time } => self.node(file).modified = time,
            Op::FileStat { file } => return Ok(Reply::Stat(self.stat(self.files[&file].inode))),
            Op::Stat { path, follow } => return Ok(Reply::Stat(self.stat(self.find(path, follow)?))),
            Op::List { path } => return self.list(path).map(Reply::Entries),
            Op::ReadLink { path } => {
                let Content::Link(target) = &self.nodes[self.find(path, false)?].content else {
                    return Err(Code::Invalid);
                };
                return Ok(Reply::Bytes(target.clone().into_bytes()));
            }
            Op::Truncate { file, len } => self.bytes(file)?.resize(len as usize, 0),
            Op::Flush { file } => self.flush(self.files[&file].inode),
            Op::CopyAttributes { from, to } => {
                self.node(to).attributes = self.nodes[self.find(from, true)?].attributes;
            }
            Op::SetMode { file, mode } => self.node(file).mode = mode,
            Op::SetOwner { file, uid, gid } => self.node(file).owner = (uid, gid),
            Op::Rename { from, to } => self.rename(from, to)?,
            Op::Link { from, to } => self.name(to, self.find(from, false)?)?,
            Op::Unlink { path } if self.children(self.find(path, false)?).is_ok() => {
                return Err(Code::IsFolder);
            }
            Op::RemoveDir { path } if !self.children(self.find(path, false)?)?.is_empty() => {
                return Err(Code::NotEmpty);
            }
            Op::Unlink { path } | Op::RemoveDir { path } => self.unname(path)?,
            Op::MakeDir { path, mode } => drop(self.create(path, Content::Folder(BTreeMap::new()), mode)?),
            Op::RealPath { path } => return self.real_path(path).map(|real| Reply::Bytes(real.into_bytes())),
            Op::Sha256 { .. } => return Err(Code::Unsupported),
            Op::Probe { .. } | Op::ParseDate { .. } | Op::Sleep { .. } => {
                unreachable!("the host answers these")
            }
        }
        Ok(Reply::Done)
    }
}
