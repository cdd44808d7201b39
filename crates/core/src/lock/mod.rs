//! The public lock, which guards callers' own code and our writes to their files.

mod fence;
mod folder;
mod holder;
mod kernel;
mod pace;
mod queue;
mod role;
mod survey;
mod wait;

pub use self::fence::Fence;
pub use self::holder::{HolderInfo, RENEW_MS, holders};
use self::wait::Wait;
pub use self::wait::{ClaimKind, DEFAULT_TIMEOUT_MS, Inodes, LEASE_TIMEOUT_MS, Mechanism, Mode, Options};
use crate::sys::{Code, Error, Io, Op, Result, path};

/// A lock that is held.
#[must_use = "a lock has to be released"]
pub struct Guard(Held);

enum Held {
    Claims(queue::Hold),
    Kernel(Vec<kernel::LockedFile>),
}

/// Waits for the lock on `path`, which need not exist.
pub async fn acquire(io: &Io, path: &str, options: &Options) -> Result<Guard> {
    let mut wait = Wait::start(io, path, options);
    if options.mechanism == Mechanism::Kernel && !io.is_native() {
        let cause = "kernel: true needs the native addon, and backendInfo() says why WASM runs instead";
        return Err(Error::new(Code::Unsupported, cause).at(path));
    }
    if options.blocking && options.behind_own_thread {
        return Err(wait.deadlock());
    }
    io.limit_retries(Some(wait.remaining_ms(io)));
    let outcome = async {
        let (real, _) = io.resolve_links(path, options.links).await?;
        match options.mechanism {
            Mechanism::Claims => queue::acquire(io, &real, &mut wait).await.map(Held::Claims),
            Mechanism::Kernel => kernel::acquire(io, &real, &mut wait).await.map(Held::Kernel),
        }
    };
    let outcome = outcome.await;
    io.limit_retries(None);
    outcome.map(Guard)
}

/// Updates a claim's mtime, for waiters who have no other way to see that its holder lives.
pub async fn renew(io: &Io, claim: &str) -> Result<()> {
    io.perform(Op::Touch { path: claim }, claim).await.map(drop)
}

impl Guard {
    /// The path of its claim, to renew or as a [`Fence`]. The kernel's lock has none, and needs none.
    pub fn claim(&self) -> Option<&str> {
        match &self.0 {
            Held::Claims(hold) => Some(&hold.path),
            Held::Kernel(_) => None,
        }
    }

    /// Takes it over from the call that acquired it, so that it is freed if this one panics.
    pub fn adopt(&self, io: &Io) {
        if let Held::Claims(hold) = &self.0 {
            hold.adopt(io);
        }
    }

    /// Releases the lock. `false` if it had been lost already, so that someone else may have held it too.
    pub async fn release(self, io: &Io) -> Result<bool> {
        let missing = match self.0 {
            Held::Claims(hold) => hold.release(io).await?,
            Held::Kernel(files) => kernel::release(io, files).await?,
        };
        // A holder may delete the folder that it works in, and its own lock with it.
        match missing.as_deref().and_then(path::parent) {
            Some(folder) => Ok(io.stat(folder).await?.is_none()),
            None => Ok(true),
        }
    }

    /// Marks the claim as that of an exiting thread, so that waiters who cannot see it die wait only a second.
    pub async fn mark_exiting(&mut self, io: &Io) -> Result<()> {
        match &mut self.0 {
            Held::Claims(hold) => hold.mark_exiting(io).await,
            Held::Kernel(_) => Ok(()),
        }
    }

    /// The inodes of the files that the kernel has locked for it.
    pub fn inodes(&self) -> Vec<u64> {
        match &self.0 {
            Held::Claims(_) => Vec::new(),
            Held::Kernel(files) => files.iter().map(|file| file.inode).collect(),
        }
    }
}
