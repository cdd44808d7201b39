//! Measures a wait. It keeps moving when someone sets the clock back.

use super::error::Result;
use super::io::Io;

pub(crate) struct Stopwatch {
    last: u64,
    elapsed: u64,
}

impl Stopwatch {
    pub(crate) fn start(io: &Io) -> Self {
        Self { last: io.now(), elapsed: 0 }
    }

    pub(crate) fn elapsed_ms(&mut self, io: &Io) -> u64 {
        let now = io.now();
        self.elapsed += now.saturating_sub(std::mem::replace(&mut self.last, now));
        self.elapsed
    }

    pub(crate) async fn sleep(&mut self, io: &Io, ms: u64) -> Result<()> {
        let at_least = self.elapsed_ms(io) + ms;
        io.sleep(ms).await?;
        self.elapsed = self.elapsed_ms(io).max(at_least);
        Ok(())
    }
}
