//! Open files, and the kernel's locks on them.

use codex_pair_core::sys::{Access, Answer, Code, Handle, Kind, Reply};

use super::{Content, Disk, Node, Open, Opener};

impl Disk {
    pub(super) fn open(&mut self, by: Opener, path: &str, access: Access, mode: u32) -> Result<Handle, Code> {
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

    pub(super) fn node(&mut self, file: Handle) -> &mut Node {
        &mut self.nodes[self.files[&file].inode]
    }

    pub(super) fn bytes(&mut self, file: Handle) -> Result<&mut Vec<u8>, Code> {
        match &mut self.node(file).content {
            Content::File(bytes) => Ok(bytes),
            _ => Err(Code::IsFolder),
        }
    }

    pub(super) fn read(&mut self, file: Handle, offset: u64, len: usize) -> Result<Vec<u8>, Code> {
        let rest = self.bytes(file)?.get(offset as usize..).unwrap_or_default();
        Ok(rest[..len.min(rest.len())].to_vec())
    }

    pub(super) fn write(&mut self, file: Handle, data: &[u8]) -> Answer {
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

    pub(crate) fn is_open(&self, path: &str) -> bool {
        self.find(path, false).is_ok_and(|inode| self.files.values().any(|open| open.inode == inode))
    }

    pub(crate) fn is_appending(&self, file: Handle) -> bool {
        self.files[&file].position.is_none()
    }

    pub(crate) fn opened_as(&self, file: Handle) -> &str {
        &self.files[&file].path
    }

    pub(super) fn try_lock(&mut self, file: Handle, shared: bool) -> bool {
        let inode = self.files[&file].inode;
        let mut others = self.files.iter().filter(|&(&other, open)| other != file && open.inode == inode);
        let free = others.all(|(_, open)| open.lock.is_none_or(|theirs| theirs && shared));
        self.files.entry(file).and_modify(|open| open.lock = free.then_some(shared));
        free
    }
}
