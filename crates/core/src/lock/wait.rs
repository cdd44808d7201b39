//! What a caller asks of a lock, and how long it will wait.

use crate::sys::{Code, Error, Io, Links, Result, Stopwatch};

/// How long a caller waits for a lock by default.
pub const DEFAULT_TIMEOUT_MS: u64 = 2000;
/// How long our own writes wait by default. It outlasts a lease, so a dead holder costs time and never a write.
pub const LEASE_TIMEOUT_MS: u64 = 10_000;
/// How far [`Options::extends_timeout`] may put off the start of a timeout.
const MAX_EXTENSION_MS: u64 = 50_000;

/// Whether others may hold the lock at the same time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Nobody may.
    #[default]
    Exclusive,
    /// Other shared holders may.
    Shared,
}

/// Which of the two locks to take. They do not exclude each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mechanism {
    /// Files beside the path, on both backends.
    #[default]
    Claims,
    /// The operating system's lock on `<path>.lock`, which other programs share.
    Kernel,
}

/// The kind of claim to make, which decides how soon a holder that cannot be asked is evicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClaimKind {
    /// For a caller's own code, which nothing stops once it is evicted. So the claim lasts until `stale_ms`.
    #[default]
    Plain,
    /// For our own writes, which commit through a [`Fence`](super::Fence). So a few seconds are enough.
    Lease,
}

/// How to take a lock.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Exclusive or shared.
    pub mode: Mode,
    /// Which lock to take.
    pub mechanism: Mechanism,
    /// Whether the path may be a symbolic link.
    pub links: Links,
    /// A plain claim or a lease.
    pub kind: ClaimKind,
    /// Evict a holder that cannot be asked, once its claim has gone unrenewed for this long.
    /// `None` stands for the more careful default in `holder.rs`.
    pub stale_ms: Option<f64>,
    /// Create the path's missing parent folders. Otherwise they are `ENOENT`, for a caller that gives them a mode.
    pub create_parents: bool,
    /// How long the caller will wait in all. Zero tries once.
    pub timeout_ms: u64,
    /// Start the timeout again whenever the lock changes hands. In a burst of hooks on a busy machine the queue
    /// may take longer than any fixed time, and a write that is nearly at its head should not be lost.
    pub extends_timeout: bool,
    /// How much of `timeout_ms` was used up already, in the queue of the caller's own thread.
    pub waited_ms: u64,
    /// The call blocks its thread, so a holder on that thread could never release the lock.
    pub blocking: bool,
    /// An earlier call of this thread holds the lock or waits for it, and conflicts with this one.
    pub behind_own_thread: bool,
    /// The kernel locks that this thread holds already.
    pub own_inodes: Inodes,
}

/// The inode numbers of some files that are locked with the kernel's lock.
#[derive(Clone, Debug, Default)]
pub struct Inodes(pub Vec<u64>);

/// One caller's time budget, and the errors that end it.
pub(super) struct Wait<'a> {
    pub(super) path: &'a str,
    pub(super) options: &'a Options,
    clock: Stopwatch,
    /// The part of the wait that does not count against the timeout.
    extension_ms: u64,
}

impl<'a> Wait<'a> {
    pub(super) fn start(io: &Io, path: &'a str, options: &'a Options) -> Self {
        Self { path, options, clock: Stopwatch::start(io), extension_ms: 0 }
    }

    fn waited_ms(&self, io: &Io) -> u64 {
        self.options.waited_ms + self.clock.elapsed_ms(io)
    }

    pub(super) fn remaining_ms(&self, io: &Io) -> u64 {
        self.options.timeout_ms.saturating_add(self.extension_ms).saturating_sub(self.waited_ms(io))
    }

    /// See [`Stopwatch::awake_ms`].
    pub(super) fn awake_ms(&self, io: &Io) -> u64 {
        self.clock.awake_ms(io)
    }

    /// Records that the lock has changed hands.
    pub(super) fn note_progress(&mut self, io: &Io) {
        if self.options.extends_timeout {
            self.extension_ms = self.waited_ms(io).min(MAX_EXTENSION_MS);
            io.limit_retries(Some(self.remaining_ms(io)));
        }
    }

    /// Whether the next look is the last. A call that timed out in its thread's queue looks once, to name the holder.
    pub(super) fn is_over(&self, io: &Io) -> bool {
        self.options.behind_own_thread || self.remaining_ms(io) == 0
    }

    /// Sleeps for `ms`, or until the budget ends.
    pub(super) async fn pause(&mut self, io: &Io, ms: u64) -> Result<()> {
        let ms = ms.min(self.remaining_ms(io));
        self.clock.sleep(io, ms).await
    }

    pub(super) fn timeout(&self, io: &Io, why: &str) -> Error {
        let (waited, timeout) = (self.waited_ms(io), self.options.timeout_ms);
        Error::new(Code::LockTimeout, &format!("no lock after {waited} ms (timeoutMs is {timeout}); {why}"))
            .at(self.path)
    }

    pub(super) fn deadlock(&self) -> Error {
        let cause = "this thread holds the lock or is waiting for it, so a sync call could never get it";
        Error::new(Code::Deadlock, cause).at(self.path)
    }
}

pub(super) const HELD_BY_THIS_PROCESS: &str = "it is held by this process. Locks are not re-entrant. If an earlier call just takes long, raise timeoutMs";
pub(super) const BEHIND_THIS_THREAD: &str = "earlier calls of this process still want it";
