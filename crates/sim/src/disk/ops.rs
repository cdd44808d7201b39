//! Answers the core's ops.

use std::collections::BTreeMap;

use codex_pair_core::sys::{Answer, Code, Op, Reply};

use super::{Content, Disk, Open, Opener};

impl Disk {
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
