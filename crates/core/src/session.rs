//! What lasts from one call to the next on one JavaScript thread.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::lock::HeldLocks;
use crate::owner::Owner;

/// One thread's identity and the locks that it holds.
pub struct Session {
    pub(crate) pid: u32,
    pub(crate) windows: bool,
    pub(crate) owner: OnceLock<Owner>,
    pub(crate) held: Mutex<HeldLocks>,
    /// The last name that a bounded sweep looked at, for the folders swept most recently.
    pub(crate) sweep_cursors: Mutex<Vec<(String, String)>>,
}

impl Session {
    /// A thread of process `pid`. Call [`identify`](crate::owner::identify) before it writes anything.
    pub fn new(pid: u32, windows: bool) -> Self {
        Self { pid, windows, owner: OnceLock::new(), held: Mutex::default(), sweep_cursors: Mutex::default() }
    }
}

/// A panic in one call must not fail every later one, and these mutexes guard no invariant.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
