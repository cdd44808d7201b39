//! Transactions: our own short read-modify-write steps, each under a lock on one named resource.
//!
//! # What it promises
//!
//! Each *commit* on a resource is based on the state that the commit before it left. A process that is
//! killed or frozen in a transaction delays the others by about a second, and can do no harm when it wakes up.
//!
//! # How
//!
//! 1. To enter, create a *claim*, which is an entry with a unique name in `state/locks/`, and list that
//!    folder. You hold the lock when no other claim names your resource. If two collide, the younger
//!    removes its claim and backs off, while the older stays and lists again.
//! 2. A waiter *evicts* (removes) a claim whose owner is dead, or that it has watched for a second.
//! 3. Every commit is a `rename` that passes through the claim, so an evicted holder gets `ENOENT` and
//!    starts over. A *file* claim is itself the new file, and one `rename` both commits and releases it.
//!    A *folder* claim costs eight times as much, but can also commit a deletion: the file is renamed into it.
//! 4. Where no claim can be created (a full or read-only disk), the transaction runs without one.
//!
//! All resources share one folder, which saves a `mkdir` and an `rmdir` on every transaction and lets any
//! writer clear what any other left behind.
//!
//! A sync function must not use a resource that an async one uses (the log, repetitions): while it waited,
//! it would block the thread that has to finish the holder's work.

mod rivals;

use self::rivals::{Position, Rivals};
use super::layout::{LOCKS, Make, Project};
use crate::owner::{Content, Tag, TempFile, temp};
use crate::sys::{
    Access, Code, Durability, Error, File, Io, Kind, Result, Stat, Stopwatch, failed_with, path,
};

/// How often a waiter lists the folder, which comes to a minute or two. A count, unlike a deadline, does
/// not run out while the waiter itself is frozen.
const MAX_LISTINGS: u32 = 2000;
/// How often a transaction may start over. Each freeze of its process costs one try, however long it lasts.
const MAX_EVICTIONS: u32 = 10;
/// How often creating a claim may fail before the transaction goes on without one.
const MAX_CLAIM_FAILURES: u32 = 3;
const MAX_BACKOFF_MS: u64 = 128;

/// Runs `$step` in the transaction `$tx`, and again each time that it was evicted.
#[macro_export]
macro_rules! transact {
    ($tx:ident, $step:expr) => {
        loop {
            if let Err(error) = $tx.enter().await {
                break Err(error);
            }
            let outcome = $step.await;
            if !$tx.leave(outcome.as_ref().err()).await {
                break outcome;
            }
        }
    };
}
pub use transact;

/// What a claim is on disk, which decides how it can commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// For a step that ends in at most one [`Transaction::replace`].
    File,
    /// For a step that deletes, or commits more than once.
    Folder,
}

/// The new content of a file, written but not yet committed.
#[must_use = "a draft has to be committed"]
pub struct Draft(TempFile, Durability);

impl Draft {
    /// Makes its content survive a power cut.
    pub async fn flush(&mut self, io: &Io) -> Result<()> {
        self.1 = Durability::Flushed;
        self.0.file.flush(io).await
    }
}

/// A read-modify-write step on one resource. Run it with [`transact!`].
#[must_use = "a transaction does nothing until it is entered"]
pub struct Transaction<'a> {
    project: &'a Project<'a>,
    io: &'a Io,
    resource: &'a str,
    shape: Shape,
    make: Make,
    /// Kept from one try to the next, so that waiting earns priority.
    since: u64,
    evictions: u32,
    /// The path of our claim. `None` if the transaction runs without one.
    claim: Option<String>,
    /// A [`Shape::File`] claim, open for writing.
    file: Option<File>,
    /// Files in a [`Shape::Folder`] claim.
    contents: Vec<String>,
}

impl<'a> Transaction<'a> {
    /// A transaction on `resource`, not yet entered. `make` says which folders it may create for its claim.
    pub fn new(project: &'a Project<'a>, resource: &'a str, shape: Shape, make: Make) -> Self {
        let io = project.io;
        let (claim, file, contents) = (None, None, Vec::new());
        Self { project, io, resource, shape, make, since: io.now(), evictions: 0, claim, file, contents }
    }

    /// Waits for the lock. If no claim can be created it goes on without one. If others keep the lock, it fails.
    pub async fn enter(&mut self) -> Result<()> {
        for _ in 0..MAX_CLAIM_FAILURES {
            let Err(error) = self.wait_for_lock().await else { break };
            self.withdraw().await;
            if error.code() == Code::LockTimeout {
                return Err(error);
            }
            self.io.log(&error);
            // `sudo` may have left an empty folder that we cannot write to. The next try creates it again.
            if error.code() == Code::Access
                && let Ok(folder) = self.project.folder(LOCKS, Make::Nothing).await
            {
                self.io.remove_dir_if_empty(&folder).await;
            }
        }
        Ok(())
    }

    async fn wait_for_lock(&mut self) -> Result<()> {
        let io = self.io;
        let folder = self.project.folder(LOCKS, self.make).await?;
        let mut clock = Stopwatch::start(io);
        let mut rivals = Rivals::new(&folder);
        let (mut collisions, mut checks) = (0, 0);
        let mut tag = self.create_claim(&folder).await?;
        for _ in 0..MAX_LISTINGS {
            let wait_ms = match rivals.check(io, &tag, &clock).await? {
                Position::Holding => return Ok(()),
                Position::Next => {
                    checks += 1;
                    // A younger rival is usually gone within microseconds, so the first few checks do not sleep.
                    (checks / 4).min(16)
                }
                Position::Unlisted => {
                    self.withdraw().await;
                    tag = self.create_claim(&folder).await?;
                    0
                }
                Position::Behind => {
                    self.withdraw().await;
                    collisions += 1;
                    // When we come back we are older than newer waiters, and make them back off in turn. To keep
                    // that rare in a crowd, the pause grows with the time that our collisions have taken.
                    let window = 8 * collisions + 32 * clock.awake_ms(io);
                    1 + u64::from(io.random()) % window.min(MAX_BACKOFF_MS)
                }
            };
            if wait_ms > 0 {
                clock.sleep(io, wait_ms).await?;
            }
        }
        Err(Error::new(Code::LockTimeout, "others kept the claim for too long").at(&folder))
    }

    async fn create_claim(&mut self, folder: &str) -> Result<Tag> {
        let tag = Tag::new(self.io, self.resource, self.since);
        let claim = tag.path(folder);
        match self.shape {
            Shape::File => self.file = Some(self.io.open(&claim, Access::Create, 0o666).await?),
            Shape::Folder => drop(self.io.create_dir(&claim, 0o777).await?),
        }
        self.claim = Some(claim);
        Ok(tag)
    }

    /// Removes our claim. `false` if someone else had removed it, or if the removal failed.
    async fn withdraw(&mut self) -> bool {
        let io = self.io;
        self.file = None;
        let Some(claim) = self.claim.take() else { return true };
        if self.shape == Shape::File {
            return io.log_err(io.unlink(&claim).await) == Some(true);
        }
        for file in std::mem::take(&mut self.contents) {
            io.log_err(io.unlink(&file).await);
        }
        io.log_unless_absent(io.remove_dir(&claim).await).is_some()
    }

    /// Ends a transaction that has no `rename` to commit with. It fails if we were evicted meanwhile.
    pub(crate) async fn confirm(&mut self) -> Result<()> {
        if self.withdraw().await { Ok(()) } else { Err(Code::Evicted.into()) }
    }

    /// Releases the lock after a step, which may have failed with `error`. `true` if the step has to start over.
    pub async fn leave(&mut self, error: Option<&Error>) -> bool {
        self.withdraw().await;
        if error.is_none_or(|error| error.code() != Code::Evicted) {
            return false;
        }
        self.evictions += 1;
        // We are older than whoever evicted us, so coming back at once would push them aside.
        let backoff = 1 + u64::from(self.io.random()) % MAX_BACKOFF_MS;
        self.evictions < MAX_EVICTIONS && self.io.sleep(backoff).await.is_ok()
    }

    /// Writes the file that [`commit`](Self::commit) will put in a target's place, with the permissions of `old`.
    pub async fn draft(&mut self, content: Content<'_>, old: Option<(&str, &Stat)>) -> Result<Draft> {
        let io = self.io;
        let temp = match (&self.claim, self.file.take()) {
            (Some(claim), Some(file)) => TempFile { path: claim.clone(), file },
            (Some(claim), None) => evicted_if_gone(TempFile::create(io, claim, 0o666).await)?,
            (None, _) => self.project.temp_file(self.make).await?,
        };
        let written = async {
            if let Some((path, old)) = old {
                temp.file.copy_permissions(io, path, old).await?;
            }
            content.write(io, &temp.file, Durability::Cached).await
        };
        let written = written.await;
        if self.is_claim(&temp) { written.map(|()| temp) } else { temp.or_discard(io, written).await }
            .map(|temp| Draft(temp, Durability::Cached))
    }

    /// After a failure the claim is left for `withdraw`, which learns from removing it whether we were evicted.
    fn is_claim(&self, temp: &TempFile) -> bool {
        self.claim.as_ref() == Some(&temp.path)
    }

    /// Puts a draft in `target`'s place. It is a step of its own, because Windows replaces no file that is open.
    pub async fn commit(&mut self, Draft(temp, durability): Draft, target: &str) -> Result<()> {
        if !self.is_claim(&temp) {
            return evicted_if_gone(temp.persist(self.io, target, durability).await);
        }
        drop(temp.file);
        evicted_if_gone(temp::rename(self.io, &temp.path, target, durability).await)?;
        self.claim = None;
        Ok(())
    }

    /// Commits new content for `target`.
    pub(crate) async fn replace(&mut self, target: &str, bytes: &[u8]) -> Result<()> {
        let draft = self.draft(Content::Bytes(bytes), None).await?;
        self.commit(draft, target).await
    }

    /// Commits a file that was written elsewhere. `EXDEV` in a sandbox that cannot rename between folders.
    pub(crate) async fn replace_with_file(&mut self, target: &str, source: &str) -> Result<()> {
        let Some(inside) = self.path_inside() else {
            return evicted_if_gone(self.io.rename(source, target).await);
        };
        evicted_if_gone(self.io.rename(source, &inside).await)?;
        evicted_if_gone(self.io.rename(&inside, target).await)
    }

    /// Commits the removal of `target`, which need not exist.
    pub async fn remove(&mut self, target: &str) -> Result<()> {
        let io = self.io;
        match io.lstat(target).await? {
            None => return self.require_entry().await,
            Some(stat) if stat.kind == Kind::Folder => {
                return Err(Error::system(Code::IsFolder, "unlink", target));
            }
            Some(_) => {}
        }
        let Some(inside) = self.path_inside() else { return io.unlink(target).await.map(drop) };
        let outcome = io.rename(target, &inside).await;
        // A full disk or a sandbox may refuse the rename, and still allow an unlink.
        if [Code::NoSpace, Code::Quota, Code::CrossDevice].iter().any(|&code| failed_with(&outcome, code)) {
            self.require_entry().await?;
            return io.unlink(target).await.map(drop);
        }
        evicted_if_gone(outcome.map_err(|error| error.at(target)))
    }

    /// Fails if we were evicted, since what we have read may then be out of date.
    pub(crate) async fn require_entry(&self) -> Result<()> {
        match &self.claim {
            Some(claim) if self.io.lstat(claim).await?.is_none() => Err(Code::Evicted.into()),
            _ => Ok(()),
        }
    }

    fn path_inside(&mut self) -> Option<String> {
        debug_assert_eq!(self.shape, Shape::Folder);
        let inside = path::join(self.claim.as_ref()?, &self.contents.len().to_string());
        self.contents.push(inside.clone());
        Some(inside)
    }
}

/// A path through our claim gives `ENOENT` once the claim has been evicted.
fn evicted_if_gone<T>(outcome: Result<T>) -> Result<T> {
    if failed_with(&outcome, Code::NotFound) { Err(Code::Evicted.into()) } else { outcome }
}

/// Whether anyone has a claim on `resource`. It only reads.
pub(crate) async fn is_claimed(project: &Project<'_>, resource: &str) -> bool {
    let entries =
        project.io.log_unless_absent(project.io.list(&project.path(LOCKS)).await).unwrap_or_default();
    entries.iter().filter_map(Tag::of).any(|tag| tag.label == resource)
}
