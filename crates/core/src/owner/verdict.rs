//! Decides whether a holder is alive. It counts as dead, or as alive, only on proof.

use serde::Serialize;
use ts_rs::TS;

/// What could be found out about a holder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    pub(super) pid: Pid,
    /// Whether its witness is still held. `None` if it has none, or one on another kernel.
    pub(super) witness: Option<bool>,
    /// The same host name, another boot id, and a claim older than this boot.
    pub(super) rebooted: bool,
}

/// What became of a holder's pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pid {
    /// It is of another kernel or namespace, so it means nothing here.
    Foreign,
    /// No process has it, or only a zombie, or the holder's thread has ended.
    Gone,
    /// Its process has another start time.
    Reused,
    /// Its process has the holder's start time.
    Same,
    /// A process has it, with no start time to compare.
    InUse,
}

/// Whether a holder is alive. The text gives the reason, for a timeout's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Alive(&'static str),
    Dead,
    Unknown(&'static str),
}

pub(super) fn verdict(evidence: Evidence) -> Verdict {
    match evidence {
        Evidence { pid: Pid::Gone | Pid::Reused, .. } => Verdict::Dead,
        // Even if the process lives on, it has let go of this claim, or the file is only a copy of it.
        Evidence { witness: Some(false), .. } => Verdict::Dead,
        Evidence { pid: Pid::Same, .. } => Verdict::Alive("its pid and start time match"),
        Evidence { witness: Some(true), .. } => Verdict::Alive("the kernel still holds its claim"),
        Evidence { rebooted: true, .. } => Verdict::Dead,
        Evidence { pid: Pid::InUse, .. } => {
            Verdict::Unknown("a process has that pid, but it may be a later one")
        }
        Evidence { pid: Pid::Foreign, .. } => Verdict::Unknown("it is of another host, container or sandbox"),
    }
}

/// A verdict as the public API spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Liveness {
    /// It runs, or is frozen.
    Alive,
    /// It will never run again.
    Dead,
    /// There is no proof either way.
    Unknown,
}

impl From<Verdict> for Liveness {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Alive(_) => Self::Alive,
            Verdict::Dead => Self::Dead,
            Verdict::Unknown(_) => Self::Unknown,
        }
    }
}
