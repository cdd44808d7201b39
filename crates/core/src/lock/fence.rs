//! How the holder of a lease commits, so that evicting it is safe.
//!
//! It writes a *draft* in the lock's folder, checks that its claim is still there, and renames the
//! draft into place. Whoever gets the lock removes every draft before it goes on. So an evicted holder
//! either finds its claim gone, or had its draft there before the next holder looked, and then loses
//! the draft or has committed already. The same covers a claim that `git clean` removed.

use crate::sys::{Code, Error, Io, Result, path};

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

    /// A draft, or its folder, goes missing only with the lock.
    pub(crate) fn blame(error: Error) -> Error {
        if error.code() == Code::NotFound { Code::Compromised.into() } else { error }
    }
}
