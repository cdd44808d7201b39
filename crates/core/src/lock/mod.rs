//! The public lock, which guards callers' own code.
//!
//! Their code cannot be fenced, so unlike the claim lock this one never evicts a live holder. It comes
//! in two kinds, which do not exclude each other: `claims` beside the file, on both backends, and the
//! `kernel`'s lock on `<path>.lock`, which other programs share.

mod claims;
mod kernel;

use crate::session::lock;
use crate::time::Stopwatch;
use crate::{Code, Error, Io, Result, fs};

/// How to take a lock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How long the caller will wait in all. Zero tries once.
    pub timeout_ms: u64,
    /// How much of that has gone already, in the queue of the caller's own thread.
    pub waited_ms: u64,
    /// Readers together, writers alone.
    pub shared: bool,
    /// Take the operating system's lock instead of a claim.
    pub kernel: bool,
    /// The call blocks its thread, so a holder on that thread could never let go.
    pub blocking: bool,
    /// An earlier call of this thread holds the lock or waits for it, and conflicts with this one.
    pub behind_own_thread: bool,
}

/// A lock in hand. It must end in [`release`](Self::release) or [`keep`](Self::keep).
#[must_use]
pub struct Held(Grip);

enum Grip {
    Claim(claims::Claim),
    Kernel(kernel::Files),
}

/// The locks that a thread holds between calls, by the number that JavaScript knows each by.
#[derive(Default)]
pub(crate) struct HeldLocks {
    last_id: u64,
    locks: Vec<(u64, Held)>,
}

/// Waits for the lock on `path`, which need not exist.
pub async fn acquire(io: &Io, path: &str, options: Options) -> Result<Held> {
    let mut wait = Wait { path, options, clock: Stopwatch::start(io) };
    if options.kernel && !io.host.has_kernel_locks() {
        let cause = "kernel: true needs the native addon, and backendInfo() tells why WASM runs instead";
        return Err(Error::new(Code::Unsupported, cause).at(path));
    }
    if options.blocking && options.behind_own_thread {
        return Err(wait.deadlock());
    }
    io.limit_retries(Some(io.now().saturating_add(wait.remaining_ms(io))));
    let outcome = async {
        let (real, _) = fs::resolve_links(io, path).await?;
        if options.kernel {
            kernel::acquire(io, &real, &mut wait).await.map(Grip::Kernel)
        } else {
            claims::acquire(io, &real, &mut wait).await.map(Grip::Claim)
        }
    };
    let outcome = outcome.await;
    io.limit_retries(None);
    outcome.map(Held)
}

impl Held {
    /// Lets go. A kernel lock ends with its descriptors.
    pub async fn release(self, io: &Io) -> Result<()> {
        match self.0 {
            Grip::Claim(claim) => claim.remove(io).await,
            Grip::Kernel(_) => Ok(()),
        }
    }

    /// Keeps the lock beyond this call, under a number for [`release`].
    pub fn keep(self, io: &Io) -> u64 {
        let mut held = lock(&io.session.held);
        held.last_id += 1;
        let id = held.last_id;
        held.locks.push((id, self));
        id
    }
}

/// Releases a kept lock. A second time it does nothing.
pub async fn release(io: &Io, id: u64) -> Result<()> {
    let held = {
        let locks = &mut lock(&io.session.held).locks;
        locks.iter().position(|(kept, _)| *kept == id).map(|at| locks.swap_remove(at).1)
    };
    match held {
        Some(held) => held.release(io).await,
        None => Ok(()),
    }
}

/// Releases every kept lock, because the thread is ending.
pub async fn release_all(io: &Io) {
    let locks = std::mem::take(&mut lock(&io.session.held).locks);
    for (_, held) in locks {
        io.hide(held.release(io).await);
    }
}

/// Marks every kept lock as about to end with this thread, for waiters who cannot see it die.
pub async fn mark_exiting(io: &Io) {
    let mut locks = std::mem::take(&mut lock(&io.session.held).locks);
    for (_, Held(grip)) in &mut locks {
        if let Grip::Claim(claim) = grip {
            io.hide(claim.mark_exiting(io).await);
        }
    }
    lock(&io.session.held).locks.append(&mut locks);
}

/// One caller's time budget, and the errors that end it.
struct Wait<'a> {
    path: &'a str,
    options: Options,
    clock: Stopwatch,
}

impl Wait<'_> {
    fn waited_ms(&mut self, io: &Io) -> u64 {
        self.options.waited_ms + self.clock.elapsed_ms(io)
    }

    fn remaining_ms(&mut self, io: &Io) -> u64 {
        self.options.timeout_ms.saturating_sub(self.waited_ms(io))
    }

    /// Whether the next look is the last. A call that is still in its thread's queue only looks.
    fn is_over(&mut self, io: &Io) -> bool {
        self.options.behind_own_thread || self.remaining_ms(io) == 0
    }

    /// Sleeps for `ms`, or until the budget ends.
    async fn pause(&mut self, io: &Io, ms: u64) -> Result<()> {
        let ms = ms.min(self.remaining_ms(io));
        self.clock.sleep(io, ms).await
    }

    fn timeout(&mut self, io: &Io, why: &str) -> Error {
        let (waited, timeout) = (self.waited_ms(io), self.options.timeout_ms);
        Error::new(Code::LockTimeout, &format!("no lock after {waited} ms (timeoutMs is {timeout}); {why}"))
            .at(self.path)
    }

    fn deadlock(&self) -> Error {
        let cause = "this thread holds the lock or is waiting for it, so a sync call could never get it";
        Error::new(Code::Deadlock, cause).at(self.path)
    }
}

const HELD_BY_THIS_PROCESS: &str =
    "it is held by this process. Locks are not re-entrant, and time behind earlier calls counts too";
const BEHIND_THIS_THREAD: &str = "earlier calls of this process still want it";
