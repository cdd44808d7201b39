//! Machines in memory: one disk, one clock, and processes that advance one host op at a time.
//!
//! Tests drive the same call table as the bindings do. They decide which process takes the next step,
//! which op fails, and who is frozen or killed. Time passes only when asked to, and everything follows
//! from a seed.

mod call;
mod disk;
mod durable;
mod host;
mod place;
mod platform;
mod process;

use std::sync::{Arc, Mutex, MutexGuard};

pub use disk::Disk;
pub use durable::Names;
pub use host::Fault;
pub use place::{Place, Procfs};
pub use process::{Outcome, Process};

/// 2026-12-01T00:00:00Z, when every simulation begins.
pub const START_MS: u64 = 1_796_083_200_000;

/// One simulated machine.
#[derive(Clone)]
pub struct Machine(Arc<Mutex<World>>);

/// What the processes of a [`Machine`] share.
pub struct World {
    /// The file system.
    pub disk: Disk,
    /// Where [`Machine::spawn`] starts a process.
    pub place: Place,
    /// How far someone has set the clock ahead, or back.
    pub clock_shift_ms: i64,
    random: fastrand::Rng,
    tasks: place::Tasks,
    /// The names that were replaced and that no other process has looked at since, each with its writer.
    replaced: Vec<(String, usize)>,
}

impl Machine {
    /// An empty machine.
    pub fn new(seed: u64) -> Self {
        let (disk, random) = (Disk::new(START_MS), fastrand::Rng::with_seed(seed));
        Self(Arc::new(Mutex::new(World {
            disk,
            place: Place::LINUX,
            clock_shift_ms: 0,
            random,
            tasks: Default::default(),
            replaced: Vec::new(),
        })))
    }

    /// Its state, to arrange or to inspect.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// The time in epoch milliseconds.
    pub fn now(&self) -> u64 {
        self.world().disk.now
    }

    /// Lets time pass.
    pub fn wait(&self, ms: u64) {
        self.world().disk.now += ms;
    }

    /// Writes a file and its folders, as a program that skips us would.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.world().disk.put(path, content.as_ref());
    }

    /// A file's text, if there is one.
    pub fn read(&self, path: &str) -> Option<String> {
        self.world().disk.get(path).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// Starts a process.
    pub fn spawn(&self) -> Process {
        let place = self.world().place;
        self.spawn_in(place)
    }

    /// Starts a process in another place.
    pub fn spawn_in(&self, place: Place) -> Process {
        Process::new(self.clone(), place)
    }
}
