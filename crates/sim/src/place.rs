//! Where a process runs, and what it can see from there.

use codex_pair_core::sys::Code;

/// What a Linux process finds at `/proc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Procfs {
    /// That of its own pid namespace.
    Own,
    /// That of the namespace around its sandbox.
    Outer,
    /// Nothing.
    Missing,
}

/// A kernel, a host name, a pid namespace and a backend. All places share one disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Node's `process.platform`.
    pub platform: &'static str,
    /// One boot of one kernel. Locks and pids do not reach beyond it.
    pub kernel: u32,
    /// When that boot was, in epoch milliseconds.
    pub booted_ms: u64,
    /// The host's name.
    pub host: &'static str,
    /// The pid namespace. 0 is the kernel's first.
    pub namespace: u32,
    /// What is at `/proc`.
    pub procfs: Procfs,
    /// How far a time namespace shifts start times.
    pub time_offset: u64,
    /// Whether it has only `node:fs`.
    pub wasm: bool,
    /// Whether a new process gets the lowest free pid, and not the next.
    pub reuses_pids: bool,
    /// Whether the host copies attributes with macOS's `copyfile`, by path. No host of ours may: a test shows why.
    pub copies_by_path: bool,
}

impl Place {
    /// The addon on one bare Linux machine.
    pub const LINUX: Self = Self {
        platform: "linux",
        kernel: 1,
        booted_ms: 0,
        host: "simulated",
        namespace: 0,
        procfs: Procfs::Own,
        time_offset: 0,
        wasm: false,
        reuses_pids: false,
        copies_by_path: false,
    };
    /// The addon on a Mac.
    pub const MAC: Self = Self { platform: "darwin", kernel: 2, procfs: Procfs::Missing, ..Self::LINUX };
    /// The addon on Windows.
    pub const WINDOWS: Self = Self { platform: "win32", kernel: 3, ..Self::MAC };
}

/// A process that was started, alive or not. Its index is its start time.
pub(crate) struct Task {
    pub(crate) place: Place,
    pub(crate) pid: u32,
    pub(crate) alive: bool,
}

/// What the namespace around a sandbox adds to the index of a process in it.
const OUTER_PIDS: usize = 1000;

/// The processes of all places.
#[derive(Default)]
pub(crate) struct Tasks(pub(crate) Vec<Task>);

impl Tasks {
    pub(crate) fn start(&mut self, place: Place) -> usize {
        let is_neighbour =
            |task: &&Task| (task.place.kernel, task.place.namespace) == (place.kernel, place.namespace);
        let is_taken = |pid| {
            self.0
                .iter()
                .filter(is_neighbour)
                .any(|task| task.pid == pid && (task.alive || !place.reuses_pids))
        };
        let pid = (1..).find(|&pid| !is_taken(pid)).expect("a pid is free");
        self.0.push(Task { place, pid, alive: true });
        self.0.len() - 1
    }

    /// The live process that has `pid` in a namespace of `kernel`.
    pub(crate) fn find(&self, kernel: u32, namespace: u32, pid: u32) -> Option<usize> {
        self.0.iter().enumerate().position(|(index, task)| {
            let is_it = if task.place.namespace == namespace {
                task.pid == pid
            } else {
                namespace == 0 && index + OUTER_PIDS == pid as usize
            };
            task.alive && task.place.kernel == kernel && is_it
        })
    }

    /// What process `reader` finds in a file or a link below `/proc`.
    pub(crate) fn procfs(&self, reader: usize, path: &str, now: u64) -> Result<String, Code> {
        let Task { place, pid, .. } = self.0[reader];
        let (namespace, own_pid) = match place.procfs {
            Procfs::Own => (place.namespace, pid),
            Procfs::Outer => (0, (reader + OUTER_PIDS) as u32),
            Procfs::Missing => return Err(Code::NotFound),
        };
        let find = |pid: &str| {
            pid.parse().ok().and_then(|pid| self.find(place.kernel, namespace, pid)).ok_or(Code::NotFound)
        };
        Ok(match path.split('/').skip(2).collect::<Vec<_>>()[..] {
            ["sys", "kernel", "random", "boot_id"] => place.kernel.to_string(),
            ["uptime"] => format!("{} 0", (now - place.booted_ms) as f64 / 1000.0),
            ["thread-self"] => format!("{own_pid}/task/{own_pid}"),
            ["self", "ns", "pid"] => format!("pid:[{}]", place.namespace),
            ["self", "timens_offsets"] => place.time_offset.to_string(),
            [pid, "timens_offsets"] => self.0[find(pid)?].place.time_offset.to_string(),
            [pid, "task", _, "stat"] => {
                format!("{pid} (node) S{} {}", " 0".repeat(18), 1 + find(pid)? as u64 + place.time_offset)
            }
            _ => return Err(Code::NotFound),
        })
    }
}
