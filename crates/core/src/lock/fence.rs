//! How the holder of a lease commits, so that evicting it is safe.
//!
//! It writes a *draft* in the lock's folder, checks that its claim is still there, and renames the
//! draft into place. Whoever gets the lock removes every draft before it goes on. So an evicted holder
//! either finds its claim gone, or had its draft there before the next holder looked, and then loses
//! the draft or has committed already. The same covers a claim that `git clean` removed.
//! To remove a file, the draft is an empty folder, and the file is renamed into it.

use crate::owner::{Tag, temp};
use crate::sys::{Code, Error, Io, Result, failed_with, path};

/// The path of a lease's claim.
#[derive(Clone, Copy, Debug)]
pub struct Fence<'a>(pub &'a str);

impl<'a> Fence<'a> {
    /// Where drafts go.
    pub(crate) fn folder(self) -> &'a str {
        path::parent(self.0).unwrap_or(self.0)
    }

    /// Fails with `ECOMPROMISED` if the lock has been lost.
    pub(crate) async fn check(self, io: &Io) -> Result<()> {
        io.lstat(self.0).await?.map(drop).ok_or(Code::Compromised.into())
    }

    /// Removes the file at `target`, unless the lock has been lost.
    pub(crate) async fn remove(self, io: &Io, target: &str) -> Result<()> {
        let draft = Tag::new(io, temp::LABEL, io.now()).path(self.folder());
        let removed = path::join(&draft, "removed");
        io.create_dir(&draft, 0o700).await.map_err(Self::blame)?;
        let mut outcome = self.check(io).await;
        if outcome.is_ok() {
            outcome = io.rename(target, &removed).await.map_err(Self::blame);
            io.log_err(io.unlink(&removed).await);
        }
        // Where a sandbox moves no file to another folder, the check alone has to do.
        if failed_with(&outcome, Code::CrossDevice) {
            outcome = io.unlink(target).await.map(drop);
        }
        io.remove_dir_if_empty(&draft).await;
        outcome
    }

    /// A draft, or its folder, goes missing only with the lock.
    pub(crate) fn blame(error: Error) -> Error {
        if error.code() == Code::NotFound { Code::Compromised.into() } else { error }
    }
}
