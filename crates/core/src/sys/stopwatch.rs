//! Measures a wait, on the monotonic clock.

use super::error::Result;
use super::io::Io;

pub(crate) struct Stopwatch {
    began: u64,
    /// A test's fake clock may stand still, and a wait must end all the same.
    slept: u64,
}

impl Stopwatch {
    pub(crate) fn start(io: &Io) -> Self {
        Self { began: io.host.monotonic(), slept: 0 }
    }

    pub(crate) fn elapsed_ms(&self, io: &Io) -> u64 {
        io.host.monotonic().saturating_sub(self.began).max(self.slept)
    }

    /// The elapsed time that was not spent in our own sleeps: work, and waiting for a processor.
    pub(crate) fn awake_ms(&self, io: &Io) -> u64 {
        self.elapsed_ms(io) - self.slept
    }

    pub(crate) async fn sleep(&mut self, io: &Io, ms: u64) -> Result<()> {
        self.slept += ms;
        io.sleep(ms).await
    }
}
