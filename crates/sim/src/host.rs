//! One process's host. It suspends before every op, which is where a test switches, freezes or kills.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use codex_pair_core::sys::{Access, Answer, Code, Handle, Host, Op, Reply};

use codex_pair_core::sys::path::parent;

use crate::{Machine, Place, platform};

/// The handle of whichever file below `/proc` was opened last.
const PROCFS: Handle = Handle::MAX;

/// What goes wrong with a process's ops, from a chosen one on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// That op fails.
    Once(Code),
    /// That op gets a reply of the wrong kind, so the call panics unless it ignores the reply.
    Panic,
    /// From then on every op that needs room fails with `ENOSPC`. The first write still gets half through.
    DiskFull,
    /// From then on every read and write gets half through.
    Short,
    /// From then on this system call fails.
    Always(&'static str, Code),
    /// From then on nothing can be renamed or linked into another folder, as under Landlock.
    NoMoves,
    /// From then on this file is a mount point of its own.
    MountPoint(&'static str),
}

pub(crate) struct SimHost {
    pub(crate) machine: Machine,
    pub(crate) task: usize,
    place: Place,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    suspended: bool,
    procfs: Vec<u8>,
    pub(crate) wakes_at: u64,
    pub(crate) ops: usize,
    /// The number of the first op that it hits.
    pub(crate) fault: Option<(usize, Fault)>,
    pub(crate) fired: bool,
}

impl SimHost {
    pub(crate) fn new(machine: Machine, task: usize, place: Place) -> Self {
        Self { machine, task, place, state: Mutex::default() }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn procfs(&self, path: &str) -> Result<Vec<u8>, Code> {
        let world = self.machine.world();
        world.tasks.procfs(self.task, path, world.disk.now).map(String::into_bytes)
    }

    fn answer(&self, op: Op<'_>) -> Answer {
        match op {
            Op::Sleep { .. } => Ok(Reply::Done),
            Op::ParseDate { .. } => Ok(Reply::Time(f64::NAN)),
            Op::Probe { pid } => {
                let found = self.machine.world().tasks.find(self.place.kernel, self.place.namespace, pid);
                found.map(|_| Reply::Done).ok_or(Code::NoProcess)
            }
            Op::Open { path, .. } if path.starts_with("/proc/") => {
                self.state().procfs = self.procfs(path)?;
                Ok(Reply::Opened(PROCFS))
            }
            Op::Read { file: PROCFS, .. } => Ok(Reply::Bytes(self.state().procfs.clone())),
            Op::ReadLink { path } if path.starts_with("/proc/") => self.procfs(path).map(Reply::Bytes),
            Op::TryLock { .. } if self.place.wasm => Err(Code::Unsupported),
            op => {
                let op = self.state().tamper(op)?;
                if self.state().is_due(Fault::Panic) {
                    return Ok(Reply::Time(0.0));
                }
                platform::perform(&mut self.machine.world(), self.task, op)
            }
        }
    }
}

impl State {
    fn is_due(&mut self, fault: Fault) -> bool {
        let is_due = self.fault == Some((self.ops - 1, fault));
        self.fired |= is_due;
        is_due
    }

    fn tamper<'a>(&mut self, op: Op<'a>) -> Result<Op<'a>, Code> {
        self.ops += 1;
        let Some((first, fault)) = self.fault.filter(|&(first, _)| self.ops > first) else { return Ok(op) };
        let needs_room = matches!(
            op,
            Op::Open { access: Access::Create | Access::Hold, .. } | Op::MakeDir { .. } | Op::Link { .. }
        );
        let outcome = match (fault, halved(op)) {
            (Fault::Once(code), _) if self.ops == first + 1 => Err(code),
            (Fault::Always(syscall, code), _) if op.syscall() == syscall => Err(code),
            (Fault::NoMoves, _) if matches!(op, Op::Rename { from, to } | Op::Link { from, to } if parent(from) != parent(to)) => {
                Err(Code::CrossDevice)
            }
            (Fault::MountPoint(path), _) if matches!(op, Op::Rename { to, .. } if to == path) => {
                Err(Code::Busy)
            }
            (Fault::MountPoint(path), _) if matches!(op, Op::Link { from, .. } if from == path) => {
                Err(Code::CrossDevice)
            }
            (Fault::Short, Some(half)) => Ok(half),
            (Fault::DiskFull, Some(half @ (Op::Write { .. } | Op::Copy { .. }))) if !self.fired => Ok(half),
            (Fault::DiskFull, _) if needs_room || op.syscall() == "write" => Err(Code::NoSpace),
            _ => return Ok(op),
        };
        self.fired = true;
        outcome
    }
}

fn halved(op: Op<'_>) -> Option<Op<'_>> {
    match op {
        Op::Read { file, offset, len } => Some(Op::Read { file, offset, len: len.div_ceil(2) }),
        Op::Write { file, bytes } => Some(Op::Write { file, bytes: &bytes[..bytes.len().div_ceil(2)] }),
        Op::Copy { file, offset, len, to } => Some(Op::Copy { file, offset, len: len.div_ceil(2), to }),
        _ => None,
    }
}

impl Host for SimHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        if !std::mem::take(&mut self.state().suspended) {
            let ms = if let [Op::Sleep { ms }] = *ops { ms } else { 0 };
            let mut state = self.state();
            (state.suspended, state.wakes_at) = (true, self.machine.now() + ms);
            return Poll::Pending;
        }
        Poll::Ready(ops.iter().map(|&op| self.answer(op)).collect())
    }

    fn close(&self, file: Handle) {
        self.machine.world().disk.close(file);
    }

    fn is_native(&self) -> bool {
        !self.place.wasm
    }

    fn now(&self) -> u64 {
        self.machine.now().saturating_add_signed(self.machine.world().clock_shift_ms)
    }

    fn monotonic(&self) -> u64 {
        self.machine.now()
    }

    fn random(&self) -> u32 {
        self.machine.world().random.u32(..)
    }
}
