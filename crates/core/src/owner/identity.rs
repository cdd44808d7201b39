//! What the system tells of this thread and of other processes.

use std::fmt;

use crate::format::hash;
use crate::sys::{Access, Domain, Io, Owner};

impl Domain {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| u32::from_str_radix(part, 16).ok());
        let domain = Self { host: parts.next()??, boot: parts.next()??, namespace: parts.next()?? };
        parts.next().is_none().then_some(domain)
    }

    pub(super) fn has_procfs(self) -> bool {
        self.namespace != 0
    }
}

/// `<host>-<boot>-<namespace>`, eight hex digits each.
impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:08x}-{:08x}-{:08x}", self.host, self.boot, self.namespace)
    }
}

/// Finds out who this thread is. It reads `/proc/thread-self`, so it must run on that very thread.
pub async fn identify(io: &Io, hostname: &str, linux: bool) {
    let pid = io.caller.pid;
    let domain = Domain { host: digest(hostname), boot: 0, namespace: 0 };
    let mut owner = Owner { domain, pid, start: 0, thread: io.random() };
    if linux && let Some(boot) = read_procfs(io, "/proc/sys/kernel/random/boot_id").await {
        owner.domain.boot = digest(boot.trim_ascii());
        owner = identify_by_procfs(io, owner).await.unwrap_or(owner);
    }
    io.caller.owner.get_or_init(|| owner);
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

pub(super) struct ProcessStat {
    pub(super) exited: bool,
    pub(super) start: u64,
}

impl ProcessStat {
    pub(super) async fn read(io: &Io, pid: u32) -> Option<Self> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_name_cannot_confuse_the_stat_line() {
        let stat = ProcessStat::parse("7 (a) Z (b) S 1 7 7 0 -1 4 0 0 0 0 0 0 0 0 20 0 1 0 4242 99").unwrap();
        assert_eq!((stat.exited, stat.start), (false, 4242));
    }
}
