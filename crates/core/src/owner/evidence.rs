//! Gathers the evidence on whether the owner of a claim is alive. `verdict.rs` weighs it.

use super::identity::RANDOM_THREAD_ID;
use super::procfs::{self, ProcessStat};
use super::verdict::{Evidence, Pid, Verdict, verdict};
use super::witness;
use crate::sys::{Code, Domain, Io, Op, Owner, failed_with};

/// Whether a lock ends with its owner's process, or already with its thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeldBy {
    Process,
    /// For a lock that a terminated worker thread would otherwise keep, since its process lives on.
    Thread,
}

/// The owner of a claim, with what the claim says about it.
pub(crate) struct Claimant<'a> {
    pub(crate) owner: Owner,
    pub(crate) held_by: HeldBy,
    /// When its claim was made or last renewed, in epoch milliseconds.
    pub(crate) seen_ms: f64,
    /// The file that the kernel keeps locked while the owner lives, and the owner's operating system.
    pub(crate) witness: Option<(&'a str, &'a str)>,
}

impl Claimant<'_> {
    pub(crate) async fn verdict(&self, io: &Io) -> Verdict {
        let mut evidence = Evidence { pid: self.pid_status(io).await, witness: None, rebooted: false };
        let is_unknown = matches!(verdict(evidence), Verdict::Unknown(_));
        // A witness ends with its thread. So where the process is known to live, it matters only for a thread's lock.
        if (is_unknown || evidence.pid == Pid::Same && self.held_by == HeldBy::Thread)
            && let Some((path, platform)) = self.witness
        {
            evidence.witness = witness::ask(io, path, platform, self.owner.domain).await;
        }
        evidence.rebooted = is_unknown && self.is_of_an_earlier_boot(io).await;
        verdict(evidence)
    }

    async fn pid_status(&self, io: &Io) -> Pid {
        let Owner { domain, pid, start, thread } = self.owner;
        if self.owner == io.me() {
            return Pid::Same;
        } else if !shares_our_pids(io, domain) {
            return Pid::Foreign;
        } else if is_gone(io, pid).await {
            return Pid::Gone;
        }
        // With `hidepid` another user's process has no entry, so a missing one proves nothing.
        let stat = if io.identity().has_own_procfs { ProcessStat::read(io, pid).await } else { None };
        let Some(stat) = stat else { return Pid::InUse };
        if stat.exited {
            return Pid::Gone;
        } else if stat.start != start {
            return if procfs::shares_our_clock(io, pid).await { Pid::Reused } else { Pid::InUse };
        } else if self.held_by == HeldBy::Process || thread == pid {
            return Pid::Same;
        }
        match io.lstat_each(&[pid, thread].map(|thread| format!("/proc/{pid}/task/{thread}"))).await[..] {
            [_, Ok(Some(_))] => Pid::Same,
            [Ok(Some(_)), Ok(None)] if thread & RANDOM_THREAD_ID == 0 => Pid::Gone,
            _ => Pid::InUse,
        }
    }

    async fn is_of_an_earlier_boot(&self, io: &Io) -> bool {
        let (ours, theirs) = (io.me().domain, self.owner.domain);
        ours.host == theirs.host
            && ours.boot != theirs.boot
            && ours.boot.min(theirs.boot) != 0
            && procfs::boot_time_ms(io).await.is_some_and(|booted| self.seen_ms < booted)
    }
}

/// Whether a pid means the same to them as to us. On Linux that takes the same boot and pid namespace, whatever
/// the host is called. Elsewhere it takes the same host name.
fn shares_our_pids(io: &Io, theirs: Domain) -> bool {
    let ours = io.me().domain;
    ours == theirs || (ours.boot != 0 && (ours.boot, ours.namespace) == (theirs.boot, theirs.namespace))
}

/// Whether no process in our pid namespace has this pid.
pub async fn is_gone(io: &Io, pid: u32) -> bool {
    // Zero, and whatever is negative as a `pid_t`, would address a group of processes.
    pid.cast_signed() <= 0 || failed_with(&io.perform(Op::Probe { pid }, "").await, Code::NoProcess)
}

impl Owner {
    pub(crate) fn same_process(&self, other: &Self) -> bool {
        (self.domain, self.pid, self.start) == (other.domain, other.pid, other.start)
    }

    /// The cheapest proof of death, at one system call. It catches most killed holders.
    pub(crate) async fn is_pid_gone(&self, io: &Io) -> bool {
        shares_our_pids(io, self.domain) && is_gone(io, self.pid).await
    }
}
