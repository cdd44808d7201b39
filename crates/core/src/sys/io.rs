//! One call's access to the host. Every [`Op`] passes through here, so that each is retried after a transient error.

use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::error::{Code, Error, Result, if_present};
use super::host::{Access, Answer, Handle, Host, Kind, Op, Reply, Stat};
use super::path;
use super::process::{Caller, Identity, Owner};
use super::retry::{Backoff, is_transient};

/// What to do where a path is itself a symbolic link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Links {
    /// Work on the file that it leads to.
    #[default]
    Follow,
    /// Fail with `ELOOP`.
    Refuse,
}

/// What it takes to remove a claim without its owner's help.
pub struct NotedClaim {
    path: String,
    /// The file that its owner keeps open, and a token that lives until that has been dropped.
    witness: Option<(Handle, Weak<()>)>,
}

/// The host, the calling thread, and the errors that this call has logged so far.
pub struct Io {
    pub(crate) host: Arc<dyn Host>,
    pub(crate) caller: Arc<Caller>,
    retry_until: AtomicU64,
    /// How long this call has waited to retry.
    retried_ms: AtomicU64,
    log: Mutex<Vec<String>>,
    warnings: Mutex<Vec<String>>,
    /// The claims on public locks that this call has made or taken over. They have to go if it panics.
    pub claims: Arc<Mutex<Vec<NotedClaim>>>,
}

impl Io {
    /// The context of one call.
    pub fn new(host: Arc<dyn Host>, caller: Arc<Caller>) -> Self {
        Self {
            host,
            caller,
            retry_until: AtomicU64::new(u64::MAX),
            retried_ms: AtomicU64::new(0),
            log: Mutex::default(),
            warnings: Mutex::default(),
            claims: Arc::default(),
        }
    }

    /// See [`Host::is_native`].
    pub fn is_native(&self) -> bool {
        self.host.is_native()
    }

    /// Whether the caller runs on Windows. A WASM module cannot know that by itself.
    pub fn is_windows(&self) -> bool {
        self.caller.windows
    }

    pub(crate) fn identity(&self) -> &Identity {
        self.caller.identity.get().expect("a thread is identified before it writes")
    }

    pub(crate) fn me(&self) -> Owner {
        self.identity().owner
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

    /// Keeps retries inside a caller's time budget from now on, until it is lifted with `None`.
    pub(crate) fn limit_retries(&self, budget_ms: Option<u64>) {
        self.retry_until
            .store(budget_ms.map_or(u64::MAX, |ms| self.host.monotonic().saturating_add(ms)), Relaxed);
    }

    /// Adds to [`claims`](Self::claims), in place of an earlier try under the same name.
    pub(crate) fn note_claim(&self, path: &str, witness: Option<(Handle, Weak<()>)>) {
        let mut claims = locked(&self.claims);
        claims.pop_if(|last| last.path == path);
        claims.push(NotedClaim { path: path.to_owned(), witness });
    }

    /// Removes a claim of a call that has panicked.
    pub async fn remove_abandoned(&self, claim: NotedClaim) {
        // A trap on WASM drops nothing, and on Windows a deleted name may stay for as long as its file is open.
        if let Some((file, _)) = claim.witness.filter(|(_, token)| token.strong_count() > 0) {
            self.host.close(file);
        }
        self.log_err(self.unlink(&claim.path).await);
    }

    /// Logs an error that a best-effort function goes on after, for `CODEX_PAIR_DEBUG`.
    pub fn log(&self, error: &Error) {
        locked(&self.log).push(error.to_string());
    }

    /// Like [`Result::ok`], and logs the error.
    pub fn log_err<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.log(error)).ok()
    }

    /// Like [`log_err`](Self::log_err), but an absent file is not worth a line.
    pub fn log_unless_absent<T>(&self, outcome: Result<T>) -> Option<T> {
        self.log_err(if_present(outcome)).flatten()
    }

    /// The errors logged so far.
    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.log))
    }

    /// Reports an error on stderr, at most once in a call. It is for a loss that the call goes on after.
    pub fn warn(&self, error: &Error) {
        let (mut warnings, line) = (locked(&self.warnings), error.to_string());
        if !warnings.contains(&line) {
            warnings.push(line);
        }
    }

    /// The warnings so far.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.warnings))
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
        // On Windows a name can be missing for an instant while its file is replaced, so a reader looks twice.
        let is_lookup = matches!(op, Op::Stat { .. } | Op::Open { access: Access::Read, .. });
        if is_lookup && self.is_windows() && matches!(answer, Err(Code::NotFound)) {
            answer = self.perform_once(op).await;
        }
        let mut failed = 0;
        while let Err(code) = answer
            && self.wait_to_retry(code, op.syscall(), failed).await?
        {
            failed += 1;
            answer = self.perform_once(op).await;
        }
        answer.map_err(|code| Error::system(code, op.syscall(), path))
    }

    /// Waits before the next try of a system call that had `failed` times before. `false` if there is to be none.
    pub(super) async fn wait_to_retry(&self, code: Code, syscall: &str, failed: u32) -> Result<bool> {
        if code != Code::Interrupted && !is_transient(code, syscall, self.is_windows()) {
            return Ok(false);
        }
        let remaining = self.retry_until.load(Relaxed).saturating_sub(self.host.monotonic());
        let backoff = Backoff::of_host(self.is_windows(), self.retried_ms.load(Relaxed));
        let Some(ms) = backoff.delay_ms(failed, remaining as f64, self.random()) else { return Ok(false) };
        self.retried_ms.fetch_add(ms as u64, Relaxed);
        self.sleep(ms as u64).await.map(|()| true)
    }

    /// Performs one op for each path, side by side where the host can.
    pub(super) async fn perform_each<'a>(
        &self,
        paths: &'a [String],
        op: fn(&'a str) -> Op<'a>,
    ) -> Vec<Result<Reply>> {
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

    /// Where a symbolic link points.
    pub async fn read_link(&self, path: &str) -> Result<String> {
        self.perform(Op::ReadLink { path }, path)
            .await?
            .path()
            .map_err(|code| Error::system(code, "readlink", path))
    }

    /// `path` without symbolic links, or as it is if nothing is there.
    pub async fn real_path(&self, path: &str) -> String {
        self.perform(Op::RealPath { path }, path)
            .await
            .ok()
            .and_then(|reply| reply.path().ok())
            .unwrap_or_else(|| path.to_owned())
    }

    /// Like [`real_path`](Self::real_path), but for a missing `path` it resolves the folders above that remain.
    pub async fn real_path_even_if_gone(&self, path: &str) -> String {
        let (mut found, mut missing) = (path, Vec::new());
        while let Some(parent) = path::parent(found)
            && matches!(self.stat(found).await, Ok(None))
        {
            missing.insert(0, path::name(std::mem::replace(&mut found, parent)));
        }
        path::below(&self.real_path(found).await, &missing)
    }

    /// The real file at the end of a chain of symbolic links, and what is there.
    pub async fn resolve_links(&self, start: &str, links: Links) -> Result<(String, Option<Stat>)> {
        let mut path = start.to_owned();
        for _ in 0..40 {
            match self.lstat(&path).await? {
                Some(stat) if stat.kind == Kind::Link && links == Links::Refuse => {
                    return Err(Error::new(Code::Loop, "it is a symbolic link, and followSymlinks is false")
                        .at(start));
                }
                Some(stat) if stat.kind == Kind::Link => {
                    path = path::follow(&path, &self.read_link(&path).await?);
                }
                found => return Ok((path, found)),
            }
        }
        Err(Error::system(Code::Loop, "open", start))
    }

    /// Gives a file a second name, unless that name is taken. An error names `to`.
    pub async fn link(&self, from: &str, to: &str) -> Result<()> {
        self.perform(Op::Link { from, to }, to).await.map(drop)
    }

    /// Removes a file or a link. `false` if it was not there.
    pub async fn unlink(&self, path: &str) -> Result<bool> {
        Ok(if_present(self.perform(Op::Unlink { path }, path).await)?.is_some())
    }
}

/// Locks `mutex`. A panic in one call must not fail every later one, and our mutexes guard no invariant.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
