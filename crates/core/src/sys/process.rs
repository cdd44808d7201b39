//! What a call knows of the thread and the process that made it.

use std::sync::{Arc, OnceLock};

/// The space in which a pid means something. Outside Linux only `host` is known, and the rest is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    pub(crate) host: u32,
    pub(crate) boot: u32,
    pub(crate) namespace: u32,
}

/// One thread of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    pub(crate) domain: Domain,
    pub(crate) pid: u32,
    /// When the process started, in clock ticks since boot. Zero without `/proc`.
    pub(crate) start: u64,
    /// The kernel's thread id where `/proc` has it, else a random number with its top bit set.
    pub(crate) thread: u32,
}

/// Who a thread is, and what it can see of others.
#[derive(Debug)]
pub(crate) struct Identity {
    pub(crate) owner: Owner,
    /// Node's `process.platform`.
    pub(crate) platform: String,
    /// Whether `/proc/<pid>` describes the process that this one knows by that pid.
    pub(crate) has_own_procfs: bool,
}

/// The JavaScript thread that calls are made for.
#[derive(Debug)]
pub struct Caller {
    pub(crate) pid: u32,
    pub(crate) windows: bool,
    pub(crate) identity: OnceLock<Identity>,
    /// Cloned by each of its witnesses, to count them.
    pub(crate) witnesses: Arc<()>,
}

impl Caller {
    /// A thread of process `pid`. It has to be identified before it writes anything.
    pub fn new(pid: u32, windows: bool) -> Self {
        Self { pid, windows, identity: OnceLock::new(), witnesses: Arc::default() }
    }
}
