//! Listing, making and removing folders.

use super::error::{Code, Error, Result, failed_with};
use super::file::Durability;
use super::host::{Entry, Kind, Op, Reply};
use super::io::Io;
use super::path;

/// What to do about missing parent folders.
#[derive(Clone, Copy)]
pub(crate) enum Parents {
    Create(Durability),
    MustExist,
}

impl Io {
    /// The names in a folder, sorted.
    pub async fn list(&self, path: &str) -> Result<Vec<Entry>> {
        self.perform(Op::List { path }, path).await.map(Reply::entries)
    }

    /// [`list`](Self::list) of each folder.
    pub async fn list_each(&self, paths: &[String]) -> Vec<Result<Vec<Entry>>> {
        let replies = self.perform_each(paths, |path| Op::List { path }).await;
        replies.into_iter().map(|reply| reply.map(Reply::entries)).collect()
    }

    /// Removes an empty folder.
    pub async fn remove_dir(&self, path: &str) -> Result<()> {
        self.perform(Op::RemoveDir { path }, path).await.map(drop)
    }

    /// Removes a folder that others share, unless one of them is still in it or was faster.
    pub(crate) async fn remove_dir_if_empty(&self, path: &str) {
        let outcome = self.remove_dir(path).await;
        if !failed_with(&outcome, Code::NotEmpty) && !failed_with(&outcome, Code::Exists) {
            self.log_unless_absent(outcome);
        }
    }

    /// Makes one folder. `false` if the name was taken, by whatever.
    pub async fn create_dir(&self, path: &str, mode: u32) -> Result<bool> {
        match self.perform(Op::MakeDir { path, mode }, path).await {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Code::Exists => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Like [`create_dir`](Self::create_dir), and makes missing parents with the usual mode. `durability` is for those.
    pub async fn create_dir_all(&self, path: &str, mode: u32, durability: Durability) -> Result<bool> {
        let mut missing = Vec::new();
        let mut folder = path;
        let mode_of = |folder: &str| if folder.len() == path.len() { mode } else { 0o777 };
        let mut made = loop {
            let outcome = self.create_dir(folder, mode_of(folder)).await;
            match path::parent(folder) {
                Some(parent) if failed_with(&outcome, Code::NotFound) => {
                    missing.push(std::mem::replace(&mut folder, parent));
                }
                _ => break outcome?,
            }
        };
        while let Some(inner) = missing.pop() {
            if let Some(parent) = path::parent(folder).filter(|_| durability == Durability::Flushed) {
                self.flush_folder(parent).await;
            }
            folder = inner;
            made = self.create_dir(folder, mode_of(folder)).await?;
        }
        Ok(made)
    }

    /// Makes sure that `path` is a folder and not a link to one. `true` if it had to be made.
    pub async fn create_real_dir(&self, path: &str, mode: u32, durability: Durability) -> Result<bool> {
        let made = self.create_dir_all(path, mode, durability).await?;
        self.require_real_dir(path, made).await
    }

    /// Like [`create_real_dir`](Self::create_real_dir), for one of our folders that go with their last entry.
    pub(crate) async fn create_transient_dir(&self, path: &str, parents: Parents) -> Result<bool> {
        match parents {
            Parents::Create(durability) => self.create_real_dir(path, 0o777, durability).await,
            Parents::MustExist => self.require_real_dir(path, self.create_dir(path, 0o777).await?).await,
        }
    }

    async fn require_real_dir(&self, path: &str, made: bool) -> Result<bool> {
        if !made && let Some(stat) = self.lstat(path).await? {
            require_folder(stat.kind, path)?;
        }
        Ok(made)
    }
}

/// Refuses anything but a real folder, since a cloned repository can ship links.
pub(crate) fn require_folder(kind: Kind, path: &str) -> Result<()> {
    match kind {
        Kind::Folder => Ok(()),
        Kind::Link => Err(Error::link_refused(path)),
        _ => Err(Error::from(Code::NotFolder).at(path)),
    }
}
