//! What one JavaScript thread holds from one call to the next.

use std::sync::{Arc, Mutex};

use codex_pair_core::fs::SweepCursors;
use codex_pair_core::lock::{Guard, Inodes};
use codex_pair_core::state::inflight::Requests;
use codex_pair_core::sys::Caller;

use crate::kept::Kept;

/// One thread's identity, locks and places in folders.
pub struct Thread {
    pub(crate) caller: Arc<Caller>,
    pub(crate) cursors: SweepCursors,
    #[cfg(feature = "cli")]
    pub(crate) tail: Mutex<codex_pair_inspect::follow::Tail>,
    pub(crate) inflight: Requests,
    #[cfg(feature = "primitives")]
    pub(crate) readers: Kept<codex_pair_core::fs::json_lines::Reader>,
    pub(crate) locks: Kept<Guard>,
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
            readers: Kept::new(),
            locks: Kept::new(),
        }
    }

    pub(crate) fn inodes(&self) -> Inodes {
        Inodes(self.locks.map(Guard::inodes).concat())
    }
}
