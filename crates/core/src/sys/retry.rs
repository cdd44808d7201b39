//! Which errors are transient, and how long to wait before trying again.

use super::error::Code;

/// Errors that a busy kernel or a flaky mount gives once, and not on the next try.
pub const TRANSIENT: [Code; 5] =
    [Code::Again, Code::Busy, Code::ProcessFiles, Code::SystemFiles, Code::Stale];

/// How long a virus scanner on Windows may keep a file.
const SCANNER_MS: u64 = 2000;

/// Exponential back-off with jitter.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// How many tries may follow the first.
    pub retries: u32,
    /// The mean wait before the first retry. It doubles each time.
    pub base_ms: f64,
    /// The largest mean wait.
    pub max_ms: f64,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { retries: 3, base_ms: 15.0, max_ms: 150.0 }
    }
}

impl Backoff {
    /// The back-off for an op, in a call that has already spent `waited_ms` on retries. On Windows all the ops of
    /// a call share two seconds, so that a permanent EPERM does not cost that much for each.
    pub(super) fn of_host(windows: bool, waited_ms: u64) -> Self {
        if windows && waited_ms < SCANNER_MS {
            Self { retries: u32::MAX, ..Self::default() }
        } else {
            Self::default()
        }
    }

    /// The wait after failure number `failed` (from 0), or `None` when it is time to give up.
    pub fn delay_ms(&self, failed: u32, remaining_ms: f64, random: u32) -> Option<f64> {
        let mean = (self.base_ms * (1u64 << failed.min(62)) as f64).min(self.max_ms);
        let jitter = 0.5 + f64::from(random) / f64::from(u32::MAX);
        Some(mean * jitter).filter(|&delay| failed < self.retries && delay < remaining_ms)
    }
}

/// Whether a system call, by Node's name for it, is worth another try after failing with `code`.
pub fn is_transient(code: Code, syscall: &str, windows: bool) -> bool {
    TRANSIENT.contains(&code) || windows && is_transient_on_windows(code, syscall)
}

/// A virus scanner holds a fresh file open for a moment, and a name that is being deleted stays taken.
fn is_transient_on_windows(code: Code, syscall: &str) -> bool {
    matches!(code, Code::NotPermitted | Code::Access)
        && matches!(syscall, "rename" | "unlink" | "rmdir" | "mkdir" | "open" | "scandir" | "stat" | "lstat")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_cap_and_stay_inside_the_budget() {
        let backoff = Backoff { retries: 100, base_ms: 10.0, max_ms: 50.0 };
        let shortest = |failed| backoff.delay_ms(failed, f64::INFINITY, 0);
        assert_eq!([0, 1, 2, 3, 99].map(shortest), [5.0, 10.0, 20.0, 25.0, 25.0].map(Some));
        assert_eq!(backoff.delay_ms(0, f64::INFINITY, u32::MAX), Some(15.0));
        assert_eq!((backoff.delay_ms(0, 5.1, 0), backoff.delay_ms(0, 5.0, 0)), (Some(5.0), None));
        assert_eq!((backoff.delay_ms(0, 0.0, 0), shortest(100)), (None, None));
    }
}
