//! Drives one call on the native host.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use codex_pair_calls::{Args, Job};
use codex_pair_core::{Io, Session};

use crate::host::NativeHost;

/// A call under way.
pub struct Run {
    job: Job,
    host: Arc<NativeHost>,
}

/// How far a call got.
pub enum Progress {
    /// To its end, with this envelope.
    Done(String),
    /// To a sleep of so many milliseconds.
    Asleep(Run, u64),
}

impl Run {
    pub fn new(name: String, args: Args, session: Arc<Session>) -> Self {
        let host = Arc::new(NativeHost::default());
        Self { job: codex_pair_calls::start(name, Io::new(host.clone(), session), args), host }
    }

    /// Runs until the call ends or sleeps. An error is the message of a panic.
    pub fn advance(mut self) -> Result<Progress, String> {
        match catch_unwind(AssertUnwindSafe(|| {
            self.job.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        })) {
            Ok(Poll::Ready(envelope)) => Ok(Progress::Done(envelope)),
            Ok(Poll::Pending) => {
                let ms = self.host.wanted_sleep_ms();
                Ok(Progress::Asleep(self, ms))
            }
            Err(panic) => {
                let message = panic.downcast_ref::<String>().map(String::as_str);
                let message =
                    message.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                Err(format!("codex-pair-state hit a bug of its own: {message}"))
            }
        }
    }

    pub fn wake(&self, aborted: bool) {
        self.host.wake(aborted);
    }

    /// Runs to the end, sleeping on this thread.
    pub fn finish(mut self) -> Result<String, String> {
        loop {
            match self.advance()? {
                Progress::Done(envelope) => return Ok(envelope),
                Progress::Asleep(run, ms) => {
                    std::thread::sleep(Duration::from_millis(ms));
                    run.wake(false);
                    self = run;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use codex_pair_calls::Value;

    use super::*;

    #[test]
    fn the_native_host_conforms() {
        let folder = std::env::temp_dir().join(format!("codex-pair-conformance-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink("target", folder.join("link")).unwrap();
        let session = Arc::new(Session::new(std::process::id(), cfg!(windows)));
        let args = Args(vec![Value::Text(folder.to_str().unwrap().to_owned())]);
        let envelope = Run::new("conformance".to_owned(), args, session).finish().unwrap();
        std::fs::remove_dir_all(&folder).unwrap();
        assert!(envelope.contains(r#""failures":[]"#), "{envelope}");
    }
}
