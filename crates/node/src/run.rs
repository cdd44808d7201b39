//! Drives one call on the native host.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use codex_pair_calls::{Job, Thread, Value};
use codex_pair_core::sys::{Answer, Reply, locked};

use crate::host::{NativeHost, Wait};

/// A call under way.
pub struct Run {
    job: Job,
    host: Arc<NativeHost>,
    thread: Arc<Thread>,
}

/// How far a call got.
pub enum Progress {
    /// To its end, with this envelope.
    Done(String),
    /// To something that it has to wait for.
    Waiting(Run, Wait),
}

impl Run {
    pub fn new(name: String, args: Vec<Value>, thread: Arc<Thread>) -> Self {
        let host = Arc::new(NativeHost::default());
        Self { job: codex_pair_calls::start(name, args, host.clone(), thread.clone()), host, thread }
    }

    /// Runs until the call ends or waits. An error is the message of a panic.
    pub fn advance(mut self) -> Result<Progress, String> {
        let poll = AssertUnwindSafe(|| self.job.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        let polled = catch_unwind(poll).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            message.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
        });
        if polled.is_err() {
            drop(
                Self::new("clean_up_after_panic".to_owned(), Vec::new(), self.thread.clone())
                    .finish(|_| f64::NAN),
            );
        }
        let Poll::Ready(envelope) = polled? else {
            let wait = locked(&self.host.wait).take().ok_or("a call waits for nothing")?;
            return Ok(Progress::Waiting(self, wait));
        };
        Ok(Progress::Done(envelope))
    }

    pub fn answer(self, answer: Answer) -> Self {
        *locked(&self.host.answer) = Some(answer);
        self
    }

    /// Runs to the end, sleeping on this thread.
    pub fn finish(mut self, parse_date: impl Fn(String) -> f64) -> Result<String, String> {
        loop {
            self = match self.advance()? {
                Progress::Done(envelope) => return Ok(envelope),
                Progress::Waiting(run, Wait::ParseDate { text }) => {
                    run.answer(Ok(Reply::Time(parse_date(text))))
                }
                Progress::Waiting(run, Wait::Sleep { ms }) => {
                    std::thread::sleep(Duration::from_millis(ms));
                    run.answer(Ok(Reply::Done))
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_native_host_conforms() {
        let folder = std::env::temp_dir().join(format!("codex-pair-conformance-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink("target", folder.join("link")).unwrap();
        let thread = Arc::new(Thread::new(std::process::id(), cfg!(windows)));
        let args = vec![folder.to_str().unwrap().to_owned().into()];
        let envelope = Run::new("conformance".to_owned(), args, thread).finish(|_| f64::NAN).unwrap();
        std::fs::remove_dir_all(&folder).unwrap();
        assert!(envelope.contains(r#""failures":[]"#), "{envelope}");
    }
}
