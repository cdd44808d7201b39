//! One call's way to the host. Every [`Op`] passes through here, so none can miss the retry.

use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::error::{failed_with, if_present};
use crate::host::{Answer, Entry, Host, Kind, Op, Reply, Stat};
use crate::retry::{Backoff, is_transient};
use crate::session::lock;
use crate::{Code, Error, Result, Session, path};

/// The host, the calling thread's [`Session`], and the errors that this call has hidden so far.
pub struct Io {
    pub(crate) host: Arc<dyn Host>,
    pub(crate) session: Arc<Session>,
    retry_until: AtomicU64,
    notes: Mutex<Vec<String>>,
}

impl Io {
    /// The context of one call.
    pub fn new(host: Arc<dyn Host>, session: Arc<Session>) -> Self {
        Self { host, session, retry_until: AtomicU64::new(u64::MAX), notes: Mutex::default() }
    }

    /// Whole milliseconds since the epoch.
    pub fn now(&self) -> u64 {
        self.host.now()
    }

    /// Random bits, not fit for secrets.
    pub fn random(&self) -> u32 {
        self.host.random()
    }

    /// True with the given probability.
    pub(crate) fn chance(&self, probability: f64) -> bool {
        f64::from(self.random()) < probability * (1u64 << 32) as f64
    }

    /// Keeps retries inside a caller's time budget, until it is lifted with `None`.
    pub(crate) fn limit_retries(&self, deadline: Option<u64>) {
        self.retry_until.store(deadline.unwrap_or(u64::MAX), Relaxed);
    }

    /// Records an error that a best-effort function hides, for `CODEX_PAIR_DEBUG`.
    pub fn note(&self, error: &Error) {
        lock(&self.notes).push(error.to_string());
    }

    /// The value of a best-effort step, or `None` and a note.
    pub fn hide<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.note(error)).ok()
    }

    /// Like [`hide`](Self::hide), but an absent file is no error worth a note.
    pub fn hide_absent<T>(&self, outcome: Result<T>) -> Option<T> {
        self.hide(if_present(outcome)).flatten()
    }

    /// The notes made so far.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notes))
    }

    pub(crate) async fn perform_once(&self, op: Op<'_>) -> Answer {
        poll_fn(|_| self.host.perform(&[op])).await.swap_remove(0)
    }

    /// Performs `op`, with retries. An error names `path`.
    pub(crate) async fn perform(&self, op: Op<'_>, path: &str) -> Result<Reply> {
        let answer = self.perform_once(op).await;
        self.retry(op, answer, path).await
    }

    async fn retry(&self, op: Op<'_>, mut answer: Answer, path: &str) -> Result<Reply> {
        let mut failed = 0;
        loop {
            let code = match answer {
                Ok(reply) => return Ok(reply),
                Err(code) => code,
            };
            let passes = code == Code::Interrupted || is_transient(self, code, op.syscall());
            let delay = passes.then(|| {
                let remaining = self.retry_until.load(Relaxed).saturating_sub(self.now());
                Backoff::HOST.delay_ms(failed, remaining as f64, self.random())
            });
            let Some(Some(ms)) = delay else { return Err(Error::system(code, op.syscall(), path)) };
            self.sleep(ms as u64).await?;
            failed += 1;
            answer = self.perform_once(op).await;
        }
    }

    /// Performs one op for each path, side by side where the host can.
    async fn perform_each<'a>(&self, paths: &'a [String], op: fn(&'a str) -> Op<'a>) -> Vec<Result<Reply>> {
        // Bounds the work that one request puts in front of everything else in a host's thread pool.
        const AT_ONCE: usize = 256;
        let mut replies = Vec::with_capacity(paths.len());
        for paths in paths.chunks(AT_ONCE) {
            let ops: Vec<Op> = paths.iter().map(|path| op(path)).collect();
            let answers = poll_fn(|_| self.host.perform(&ops)).await;
            for (index, answer) in answers.into_iter().enumerate() {
                replies.push(self.retry(ops[index], answer, &paths[index]).await);
            }
        }
        replies
    }

    /// Waits, unless the caller's signal aborts the call.
    pub async fn sleep(&self, ms: u64) -> Result<()> {
        self.perform_once(Op::Sleep { ms }).await.map(drop).map_err(Error::from)
    }

    /// What is at `path`, through symbolic links, or `None`.
    pub async fn stat(&self, path: &str) -> Result<Option<Stat>> {
        if_present(self.perform(Op::Stat { path, follow: true }, path).await.map(Reply::stat))
    }

    /// What is at `path` itself, or `None`.
    pub async fn lstat(&self, path: &str) -> Result<Option<Stat>> {
        if_present(self.perform(Op::Stat { path, follow: false }, path).await.map(Reply::stat))
    }

    /// [`lstat`](Self::lstat) of each path.
    pub async fn lstat_each(&self, paths: &[String]) -> Vec<Result<Option<Stat>>> {
        let replies = self.perform_each(paths, |path| Op::Stat { path, follow: false }).await;
        replies.into_iter().map(|reply| if_present(reply.map(Reply::stat))).collect()
    }

    /// The names in a folder, sorted.
    pub async fn list(&self, path: &str) -> Result<Vec<Entry>> {
        self.perform(Op::List { path }, path).await.map(Reply::entries)
    }

    /// [`list`](Self::list) of each folder.
    pub async fn list_each(&self, paths: &[String]) -> Vec<Result<Vec<Entry>>> {
        let replies = self.perform_each(paths, |path| Op::List { path }).await;
        replies.into_iter().map(|reply| reply.map(Reply::entries)).collect()
    }

    /// Where a symbolic link points.
    pub async fn read_link(&self, path: &str) -> Result<String> {
        let target = self.perform(Op::ReadLink { path }, path).await?.bytes();
        Ok(String::from_utf8_lossy(&target).into_owned())
    }

    /// Moves a file over whatever file is at `to`. An error names `to`.
    pub async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.perform(Op::Rename { from, to }, to).await.map(drop)
    }

    /// Gives a file a second name, unless that name is taken. An error names `to`.
    pub async fn link(&self, from: &str, to: &str) -> Result<()> {
        self.perform(Op::Link { from, to }, to).await.map(drop)
    }

    /// Removes a file or a link. `false` if it was not there.
    pub async fn unlink(&self, path: &str) -> Result<bool> {
        Ok(if_present(self.perform(Op::Unlink { path }, path).await)?.is_some())
    }

    /// Removes an empty folder.
    pub async fn remove_dir(&self, path: &str) -> Result<()> {
        self.perform(Op::RemoveDir { path }, path).await.map(drop)
    }

    /// Removes a folder that others share, unless one of them is still in it or was faster.
    pub(crate) async fn remove_dir_if_empty(&self, path: &str) {
        let outcome = self.remove_dir(path).await;
        if !failed_with(&outcome, Code::NotEmpty) && !failed_with(&outcome, Code::Exists) {
            self.hide_absent(outcome);
        }
    }

    /// Makes one folder. `false` if the name was taken, by whatever.
    pub async fn make_dir(&self, path: &str, mode: u32) -> Result<bool> {
        match self.perform(Op::MakeDir { path, mode }, path).await {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Code::Exists => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Like [`make_dir`](Self::make_dir), and makes missing parents with the usual mode.
    pub async fn make_dirs(&self, path: &str, mode: u32) -> Result<bool> {
        let mut missing = Vec::new();
        let mut folder = path;
        let mode_of = |folder: &str| if folder.len() == path.len() { mode } else { 0o777 };
        let mut made = loop {
            let outcome = self.make_dir(folder, mode_of(folder)).await;
            match path::parent(folder) {
                Some(parent) if failed_with(&outcome, Code::NotFound) => {
                    missing.push(std::mem::replace(&mut folder, parent));
                }
                _ => break outcome?,
            }
        };
        while let Some(folder) = missing.pop() {
            made = self.make_dir(folder, mode_of(folder)).await?;
        }
        Ok(made)
    }

    /// Makes sure that `path` is a folder and not a link to one. `true` if it had to be made.
    pub async fn make_real_dir(&self, path: &str, mode: u32) -> Result<bool> {
        let made = self.make_dirs(path, mode).await?;
        if !made && let Some(stat) = self.lstat(path).await? {
            require_folder(stat.kind, path)?;
        }
        Ok(made)
    }
}

/// Refuses anything but a real folder, since a cloned repository can ship links.
pub(crate) fn require_folder(kind: Kind, path: &str) -> Result<()> {
    match kind {
        Kind::Folder => Ok(()),
        Kind::Link => Err(refuse_link(path)),
        _ => Err(Error::from(Code::NotFolder).at(path)),
    }
}

pub(crate) fn refuse_link(path: &str) -> Error {
    Error::new(Code::Loop, "refusing to write through a symbolic link").at(path)
}
