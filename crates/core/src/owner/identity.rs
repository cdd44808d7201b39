//! Who this thread is.

use std::fmt;

use super::procfs::{self, ProcessStat};
use crate::format::hash;
use crate::sys::{Domain, Identity, Io, Owner};

impl Domain {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| u32::from_str_radix(part, 16).ok());
        let domain = Self { host: parts.next()??, boot: parts.next()??, namespace: parts.next()?? };
        parts.next().is_none().then_some(domain)
    }
}

/// `<host>-<boot>-<namespace>`, eight hex digits each.
impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:08x}-{:08x}-{:08x}", self.host, self.boot, self.namespace)
    }
}

/// Set in a thread id that we drew at random, because the kernel's was not available.
pub(super) const RANDOM_THREAD_ID: u32 = 1 << 31;

/// Finds out who this thread is. It reads `/proc/thread-self`, so it must run on that very thread.
pub async fn identify(io: &Io, hostname: &str, platform: &str) {
    let domain = Domain { host: digest(hostname), boot: 0, namespace: 0 };
    let owner = Owner { domain, pid: io.caller.pid, start: 0, thread: io.random() | RANDOM_THREAD_ID };
    let mut identity = Identity { owner, platform: platform.to_owned(), has_own_procfs: false };
    if platform == "linux" {
        // If `/proc` does not name our namespace, a random one keeps anyone from trusting our pid.
        identity.owner.domain.namespace = io.random().max(1);
        ask_procfs(io, &mut identity).await;
    }
    io.caller.identity.get_or_init(|| identity);
}

/// Fills in as much as can be read from `/proc`.
async fn ask_procfs(io: &Io, identity: &mut Identity) -> Option<()> {
    let owner = &mut identity.owner;
    owner.domain.boot = digest(procfs::read(io, "/proc/sys/kernel/random/boot_id").await?.trim_ascii());
    // A sandbox may have the `/proc` of an outer pid namespace, in which every pid is different.
    let link = io.read_link("/proc/thread-self").await.ok()?;
    let mut parts = link.split('/');
    let (pid, thread): (u32, u32) = (parts.next()?.parse().ok()?, parts.nth(1)?.parse().ok()?);
    owner.start = ProcessStat::read(io, pid).await?.start;
    owner.domain.namespace = digest(&io.read_link("/proc/self/ns/pid").await.ok()?).max(1);
    identity.has_own_procfs = pid == owner.pid;
    if identity.has_own_procfs {
        owner.thread = thread;
    } else if thread == pid {
        owner.thread = owner.pid;
    }
    Some(())
}

fn digest(text: &str) -> u32 {
    u32::from_str_radix(&hash::hex(text.as_bytes())[..8], 16).unwrap_or(0)
}
