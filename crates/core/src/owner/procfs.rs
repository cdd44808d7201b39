//! Reads Linux's `/proc`. Where it is missing or we may not read it, each answer is `None`.

use crate::sys::{Access, Io};

/// These files report a size of zero, and come whole in one read.
pub(super) async fn read(io: &Io, path: &str) -> Option<String> {
    let mut bytes = io.open(path, Access::Read, 0).await.ok()?.read_some(io, 0, 1024).await.ok()?;
    // Only a command's name may be anything but ASCII, and nobody reads that.
    bytes.iter_mut().for_each(|byte| *byte &= 0x7f);
    String::from_utf8(bytes).ok()
}

pub(super) struct ProcessStat {
    pub(super) exited: bool,
    pub(super) start: u64,
}

impl ProcessStat {
    pub(super) async fn read(io: &Io, pid: u32) -> Option<Self> {
        // qemu makes up a process's own `/proc/<pid>/stat`, with another start time than others see.
        Self::parse(&read(io, &format!("/proc/{pid}/task/{pid}/stat")).await?)
    }

    fn parse(line: &str) -> Option<Self> {
        // The command's name comes second, in brackets, and may hold anything.
        let mut fields = line[line.bytes().rposition(|byte| byte == b')')? + 1..].split_ascii_whitespace();
        let exited = matches!(fields.next()?, "Z" | "X");
        Some(Self { exited, start: fields.nth(18)?.parse().ok()? })
    }
}

/// When this kernel started, in epoch milliseconds.
pub(super) async fn boot_time_ms(io: &Io) -> Option<f64> {
    let uptime = read(io, "/proc/uptime").await?;
    let seconds: f64 = serde_json::from_str(uptime.split_ascii_whitespace().next()?).ok()?;
    Some(io.now() as f64 - seconds * 1000.0)
}

/// Whether process `pid` reads start times as we do. A time namespace shifts them.
pub(super) async fn shares_our_clock(io: &Io, pid: u32) -> bool {
    read(io, "/proc/self/timens_offsets").await == read(io, &format!("/proc/{pid}/timens_offsets")).await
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
