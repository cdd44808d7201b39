//! What a call knows of the thread and the process that made it.

use std::sync::OnceLock;

/// The space in which a pid means something. A part that the system does not tell is zero.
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
    /// When the process started, in clock ticks since boot. Zero where `/proc` does not tell.
    pub(crate) start: u64,
    /// The kernel's thread id where `/proc` tells it, else a random number.
    pub(crate) thread: u32,
}

/// The JavaScript thread that calls are made for.
#[derive(Debug)]
pub struct Caller {
    pub(crate) pid: u32,
    pub(crate) windows: bool,
    pub(crate) owner: OnceLock<Owner>,
}

impl Caller {
    /// A thread of process `pid`. It has to be identified before it writes anything.
    pub fn new(pid: u32, windows: bool) -> Self {
        Self { pid, windows, owner: OnceLock::new() }
    }
}
