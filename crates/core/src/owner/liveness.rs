//! Whether an owner still lives.

use serde::Serialize;
use ts_rs::TS;

use super::identity::ProcessStat;
use crate::sys::{Code, Io, Op, Owner, failed_with};

/// What can be said of an owner from here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Liveness {
    /// It runs, or is frozen.
    Alive,
    /// It will never run again.
    Dead,
    /// It is in another domain.
    Unknown,
}

/// Whether no process that we can see has this pid.
pub async fn is_gone(io: &Io, pid: u32) -> bool {
    // Zero, and whatever is negative as a `pid_t`, would address a group of processes.
    pid.cast_signed() <= 0 || failed_with(&io.perform(Op::Probe { pid }, "").await, Code::NoProcess)
}

impl Owner {
    pub(crate) fn same_process(&self, other: &Self) -> bool {
        (self.domain, self.pid, self.start) == (other.domain, other.pid, other.start)
    }

    /// The cheap half of [`process_liveness`](Self::process_liveness): `Alive` may be a zombie or a reused pid.
    pub(crate) async fn pid_liveness(&self, io: &Io) -> Liveness {
        let (ours, theirs) = (io.me().domain, self.domain);
        if ours != theirs {
            let rebooted =
                ours.host == theirs.host && ours.boot != theirs.boot && ours.boot.min(theirs.boot) != 0;
            return if rebooted { Liveness::Dead } else { Liveness::Unknown };
        }
        if is_gone(io, self.pid).await { Liveness::Dead } else { Liveness::Alive }
    }

    /// Whether the process lives.
    pub(crate) async fn process_liveness(&self, io: &Io) -> Liveness {
        if self.same_process(&io.me()) {
            return Liveness::Alive;
        }
        let liveness = self.pid_liveness(io).await;
        // With `hidepid` another user's process has no entry, so a missing one proves nothing.
        if liveness == Liveness::Alive
            && self.domain.has_procfs()
            && ProcessStat::read(io, self.pid)
                .await
                .is_some_and(|stat| stat.exited || stat.start != self.start)
        {
            return Liveness::Dead;
        }
        liveness
    }

    /// Whether the thread lives: a terminated worker runs no `finally`, and its process goes on.
    pub(crate) async fn thread_liveness(&self, io: &Io) -> Liveness {
        let liveness = self.process_liveness(io).await;
        if liveness == Liveness::Alive && self.domain.has_procfs() && self.thread != self.pid {
            let task = |thread: u32| format!("/proc/{}/task/{thread}", self.pid);
            if let [Ok(Some(_)), Ok(None)] = io.lstat_each(&[task(self.pid), task(self.thread)]).await[..] {
                return Liveness::Dead;
            }
        }
        liveness
    }
}
