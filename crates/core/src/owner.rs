//! Who holds a lock, and whether they still live.
//!
//! A pid means something only inside a *domain*: one host, and on Linux one boot and one pid
//! namespace. No process is pronounced dead across domains, except that everything from an earlier
//! boot of this host is. On Linux a start time tells a process from a later one with the same pid.

use std::fmt;

use crate::error::failed_with;
use crate::host::{Access, Op};
use crate::{Code, Io, hash};

/// The space in which a pid means something: `<host>-<boot>-<namespace>`, eight hex digits each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    host: u32,
    /// Zero where `/proc` does not tell. So is `namespace`.
    boot: u32,
    namespace: u32,
}

impl Domain {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| u32::from_str_radix(part, 16).ok());
        let domain = Self { host: parts.next()??, boot: parts.next()??, namespace: parts.next()?? };
        parts.next().is_none().then_some(domain)
    }

    fn has_procfs(self) -> bool {
        self.namespace != 0
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:08x}-{:08x}-{:08x}", self.host, self.boot, self.namespace)
    }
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

/// What can be said of an owner from here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// It runs, or is frozen.
    Alive,
    /// It will never run again.
    Dead,
    /// It is in another domain.
    Unknown,
}

impl Liveness {
    /// The word that the public API uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Alive => "alive",
            Self::Dead => "dead",
            Self::Unknown => "unknown",
        }
    }
}

/// Finds out who this thread is. It reads `/proc/thread-self`, so it must run on that very thread.
pub async fn identify(io: &Io, hostname: &str, linux: bool) {
    let pid = io.session.pid;
    let domain = Domain { host: digest(hostname), boot: 0, namespace: 0 };
    let mut owner = Owner { domain, pid, start: 0, thread: io.random() };
    if linux && let Some(boot) = read_procfs(io, "/proc/sys/kernel/random/boot_id").await {
        owner.domain.boot = digest(boot.trim_ascii());
        owner = identify_by_procfs(io, owner).await.unwrap_or(owner);
    }
    io.session.owner.get_or_init(|| owner);
}

async fn identify_by_procfs(io: &Io, owner: Owner) -> Option<Owner> {
    let link = io.read_link("/proc/thread-self").await.ok()?;
    let mut parts = link.split('/');
    // A `/proc` mounted for another pid namespace describes other processes under our numbers.
    if parts.next()?.parse() != Ok(owner.pid) {
        return None;
    }
    let thread = parts.nth(1)?.parse().ok()?;
    let namespace = digest(&io.read_link("/proc/self/ns/pid").await.ok()?).max(1);
    let start = ProcessStat::read(io, owner.pid).await?.start;
    Some(Owner { domain: Domain { namespace, ..owner.domain }, start, thread, ..owner })
}

fn digest(text: &str) -> u32 {
    u32::from_str_radix(&hash::hex(text.as_bytes())[..8], 16).unwrap_or(0)
}

/// These files report a size of zero, and come whole in one read.
async fn read_procfs(io: &Io, path: &str) -> Option<String> {
    let bytes = io.open(path, Access::Read, 0).await.ok()?.read_some(io, 0, 1024).await.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

struct ProcessStat {
    exited: bool,
    start: u64,
}

impl ProcessStat {
    async fn read(io: &Io, pid: u32) -> Option<Self> {
        // qemu makes up a process's own `/proc/<pid>/stat`, with another start time than others see.
        Self::parse(&read_procfs(io, &format!("/proc/{pid}/task/{pid}/stat")).await?)
    }

    fn parse(line: &str) -> Option<Self> {
        // The command's name comes second, in brackets, and may hold anything.
        let mut fields = line[line.bytes().rposition(|byte| byte == b')')? + 1..].split_ascii_whitespace();
        let exited = matches!(fields.next()?, "Z" | "X");
        Some(Self { exited, start: fields.nth(18)?.parse().ok()? })
    }
}

/// Whether no process that we can see has this pid.
pub(crate) async fn is_gone(io: &Io, pid: u32) -> bool {
    // Zero, and whatever is negative as a `pid_t`, would address a group of processes.
    pid.cast_signed() <= 0 || failed_with(&io.perform(Op::Probe { pid }, "").await, Code::NoProcess)
}

impl Io {
    pub(crate) fn me(&self) -> Owner {
        *self.session.owner.get().expect("a thread is identified before it writes")
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_name_cannot_confuse_the_stat_line() {
        let stat = ProcessStat::parse("7 (a) Z (b) S 1 7 7 0 -1 4 0 0 0 0 0 0 0 0 20 0 1 0 4242 99").unwrap();
        assert_eq!((stat.exited, stat.start), (false, 4242));
    }
}
