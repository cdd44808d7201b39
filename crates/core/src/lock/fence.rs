//! How the holder of a lease commits, so that evicting it is safe.
//!
//! It writes the new file, a *draft*, in the lock's folder, checks that its claim is still there, and renames
//! the draft into place. Whoever gets the lock first removes every draft. So if the holder is evicted before
//! the check, the check fails. If it is evicted afterwards, its draft is already there for the next holder to
//! remove, and the rename either came before that or fails. The same holds if someone deletes the claim.
//!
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

    /// Turns `ENOENT` into `ECOMPROMISED`: a draft or its folder can be missing only if the lock was lost.
    pub(crate) fn blame(error: Error) -> Error {
        if error.code() == Code::NotFound { Code::Compromised.into() } else { error }
    }
}
