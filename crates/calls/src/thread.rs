//! What one JavaScript thread holds from one call to the next.

use std::sync::{Arc, Mutex};

use codex_pair_core::fs::SweepCursors;
use codex_pair_core::lock::{Guard, Inodes};
use codex_pair_core::state::inflight::Requests;
use codex_pair_core::sys::{Caller, locked};

/// One thread's identity, locks and places in folders.
pub struct Thread {
    pub(crate) caller: Arc<Caller>,
    pub(crate) cursors: SweepCursors,
    #[cfg(feature = "cli")]
    pub(crate) tail: Mutex<codex_pair_inspect::follow::Tail>,
    pub(crate) inflight: Requests,
    #[cfg(feature = "primitives")]
    pub(crate) readers: Mutex<codex_pair_core::fs::json_lines::Readers>,
    /// The last id given out, and the locks by their ids.
    locks: Mutex<(u64, Vec<(u64, Guard)>)>,
}

impl Thread {
    /// A thread of process `pid`. Call `identify` before it writes anything.
    pub fn new(pid: u32, windows: bool) -> Self {
        Self {
            caller: Arc::new(Caller::new(pid, windows)),
            cursors: SweepCursors::default(),
            #[cfg(feature = "cli")]
            tail: Mutex::default(),
            inflight: Requests::default(),
            #[cfg(feature = "primitives")]
            readers: Mutex::default(),
            locks: Mutex::default(),
        }
    }

    /// Keeps a lock beyond its call, under `id` if it has one already.
    pub(crate) fn keep(&self, id: Option<u64>, guard: Guard) -> u64 {
        let (last_id, locks) = &mut *locked(&self.locks);
        *last_id += 1;
        let id = id.unwrap_or(*last_id);
        locks.push((id, guard));
        id
    }

    /// Takes out the lock with `id`, or else all of them.
    pub(crate) fn take(&self, id: Option<u64>) -> Vec<(u64, Guard)> {
        locked(&self.locks).1.extract_if(.., |(kept, _)| id.is_none_or(|id| id == *kept)).collect()
    }

    pub(crate) fn inodes(&self) -> Inodes {
        Inodes(locked(&self.locks).1.iter().flat_map(|(_, guard)| guard.inodes()).collect())
    }
}
