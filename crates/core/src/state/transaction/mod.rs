//! The claim, a fenced lock that guards our own short read-modify-write steps.
//!
//! # What it promises
//!
//! Of the steps that run under claims on one resource, each *commit* is based on the state that the
//! commit before it left. A process that is killed or frozen in a step delays the others by about a
//! second, and can do no harm when it wakes up.
//!
//! # How
//!
//! 1. To enter, make an entry with a unique name in `state/locks/`, then list that folder. You
//!    hold the lock when no other entry names your resource. Of two who collide the younger
//!    withdraws and backs off, while the older stays and lists again.
//! 2. A waiter evicts a claim whose owner is dead, or that it has watched for a second.
//! 3. The holder commits *through its claim*, so that an evicted holder gets `ENOENT` and starts
//!    over. A *file* claim is itself the new file, and one `rename` commits and releases it.
//!    A *folder* claim costs eight times as much, but a file can be deleted by renaming it
//!    into the folder.
//! 4. Where no claim can be made (a full or read-only disk), the step runs without one.
//!
//! All resources share one folder, which saves a `mkdir` and an `rmdir` on every step and lets any
//! writer clear what any other left behind.
//!
//! A sync function never needs a claim that an async one takes (the log, repetitions): it would block
//! the thread that has to finish the holder's work.

mod rivals;

use self::rivals::{Rivals, Standing};
use super::layout::{LOCKS, Make, Project};
use crate::owner::{Content, Tag, TempFile, temp};
use crate::sys::{
    Access, Code, Durability, Error, File, Io, Kind, Result, Stat, Stopwatch, failed_with, path,
};

/// How often a waiter lists the folder, which comes to a minute or two. A count, unlike a deadline, does
/// not run out while the waiter itself is frozen.
const MAX_SURVEYS: u32 = 2000;
/// How often one step starts over. Its own freezes count once each, however long they last.
const MAX_EVICTIONS: u32 = 10;
/// How often making a claim may fail before the step goes on without one.
const MAX_ENTRY_FAILURES: u32 = 3;
const MAX_BACKOFF_MS: u64 = 128;

/// Runs `$step`, which uses `$tx`, until it has finished without being evicted.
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

/// A target's successor, written and waiting.
#[must_use = "a draft has to be committed"]
pub struct Draft(TempFile, Durability);

impl Draft {
    /// Makes its content survive a power cut.
    pub async fn flush(&mut self, io: &Io) -> Result<()> {
        self.1 = Durability::Flushed;
        self.0.file.flush(io).await
    }
}

/// One step's hold on one resource.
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
    /// Our entry in the locks folder. `None` where the step goes on without a claim.
    entry: Option<String>,
    /// The open entry of a [`Shape::File`] claim.
    file: Option<File>,
    /// Files in a [`Shape::Folder`] claim.
    contents: Vec<String>,
}

impl<'a> Transaction<'a> {
    /// A claim on `resource` that is not made yet. `make` is for the folder of claims.
    pub fn new(project: &'a Project<'a>, resource: &'a str, shape: Shape, make: Make) -> Self {
        let io = project.io;
        let (entry, file, contents) = (None, None, Vec::new());
        Self { project, io, resource, shape, make, since: io.now(), evictions: 0, entry, file, contents }
    }

    /// Waits for the lock. Where no claim can be made it goes on without one, but never past someone else's.
    pub async fn enter(&mut self) -> Result<()> {
        for _ in 0..MAX_ENTRY_FAILURES {
            let Err(error) = self.contend().await else { break };
            self.withdraw().await;
            if error.code() == Code::LockTimeout {
                return Err(error);
            }
            self.io.log(&error);
            // An empty folder of another user, left by `sudo`, gives way to one of our own.
            if error.code() == Code::Access
                && let Ok(folder) = self.project.folder(LOCKS, Make::Nothing).await
            {
                self.io.remove_dir_if_empty(&folder).await;
            }
        }
        Ok(())
    }

    async fn contend(&mut self) -> Result<()> {
        let io = self.io;
        let folder = self.project.folder(LOCKS, self.make).await?;
        let mut clock = Stopwatch::start(io);
        let mut rivals = Rivals::new(&folder);
        let (mut collisions, mut looks) = (0, 0);
        let mut tag = self.place(&folder).await?;
        for _ in 0..MAX_SURVEYS {
            let wait_ms = match rivals.survey(io, &tag, &clock).await? {
                Standing::Holding => return Ok(()),
                Standing::Next => {
                    looks += 1;
                    // A rival on its way out is gone within microseconds, which no timer can wait.
                    (looks / 4).min(16)
                }
                Standing::Outside => {
                    self.withdraw().await;
                    tag = self.place(&folder).await?;
                    0
                }
                Standing::Behind => {
                    self.withdraw().await;
                    collisions += 1;
                    // Whoever comes back is older than the holder, and displaces it. In a crowd that must be
                    // rare, and the more so the longer our own collisions have taken.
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

    async fn place(&mut self, folder: &str) -> Result<Tag> {
        let tag = Tag::new(self.io, self.resource, self.since);
        let entry = tag.path(folder);
        match self.shape {
            Shape::File => self.file = Some(self.io.open(&entry, Access::Create, 0o666).await?),
            Shape::Folder => drop(self.io.create_dir(&entry, 0o777).await?),
        }
        self.entry = Some(entry);
        Ok(tag)
    }

    /// Removes our entry. `false` if someone else had removed it, or if that cannot be told.
    async fn withdraw(&mut self) -> bool {
        let io = self.io;
        self.file = None;
        let Some(entry) = self.entry.take() else { return true };
        if self.shape == Shape::File {
            return io.log_err(io.unlink(&entry).await) == Some(true);
        }
        for file in std::mem::take(&mut self.contents) {
            io.log_err(io.unlink(&file).await);
        }
        io.log_unless_absent(io.remove_dir(&entry).await).is_some()
    }

    /// Ends a step that no commit can fence, and fails if the claim did not last until now.
    pub(crate) async fn confirm(&mut self) -> Result<()> {
        if self.withdraw().await { Ok(()) } else { Err(Code::Evicted.into()) }
    }

    /// Ends a step that failed with `error`, or did not. `true` if the step has to start over.
    pub async fn leave(&mut self, error: Option<&Error>) -> bool {
        self.withdraw().await;
        if error.is_none_or(|error| error.code() != Code::Evicted) {
            return false;
        }
        self.evictions += 1;
        // Whoever evicted us needs time to finish, and we are older than they are.
        let backoff = 1 + u64::from(self.io.random()) % MAX_BACKOFF_MS;
        self.evictions < MAX_EVICTIONS && self.io.sleep(backoff).await.is_ok()
    }

    /// Writes the file that [`commit`](Self::commit) will put in a target's place, with the permissions of `old`.
    pub async fn draft(&mut self, content: Content<'_>, old: Option<(&str, &Stat)>) -> Result<Draft> {
        let io = self.io;
        let temp = match (&self.entry, self.file.take()) {
            (Some(entry), Some(file)) => TempFile { path: entry.clone(), file },
            (Some(entry), None) => evicted_if_gone(TempFile::create(io, entry, 0o666).await)?,
            (None, _) => self.project.temp_file(self.make).await?,
        };
        let written = async {
            if let Some((path, old)) = old {
                temp.file.copy_permissions(io, path, old).await?;
            }
            content.write(io, &temp.file, Durability::Cached).await
        };
        let written = written.await;
        if self.is_entry(&temp) { written.map(|()| temp) } else { temp.or_discard(io, written).await }
            .map(|temp| Draft(temp, Durability::Cached))
    }

    /// Our entry stays ours to remove after a failure: only that tells whether we were evicted.
    fn is_entry(&self, temp: &TempFile) -> bool {
        self.entry.as_ref() == Some(&temp.path)
    }

    /// Puts a draft in `target`'s place. It is a step of its own, because Windows replaces no file that is open.
    pub async fn commit(&mut self, Draft(temp, durability): Draft, target: &str) -> Result<()> {
        if !self.is_entry(&temp) {
            return evicted_if_gone(temp.persist(self.io, target, durability).await);
        }
        drop(temp.file);
        evicted_if_gone(temp::rename(self.io, &temp.path, target, durability).await)?;
        self.entry = None;
        Ok(())
    }

    /// Commits new content for `target`.
    pub(crate) async fn replace(&mut self, target: &str, bytes: &[u8]) -> Result<()> {
        let draft = self.draft(Content::Bytes(bytes), None).await?;
        self.commit(draft, target).await
    }

    /// Commits a file that was written, and flushed outside the claim. `EXDEV` where nothing moves between folders.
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
        // A full disk may have no room for one more name, or a sandbox move nothing, and yet let a file go.
        if [Code::NoSpace, Code::Quota, Code::CrossDevice].iter().any(|&code| failed_with(&outcome, code)) {
            self.require_entry().await?;
            return io.unlink(target).await.map(drop);
        }
        evicted_if_gone(outcome.map_err(|error| error.at(target)))
    }

    /// Finding nothing to commit proves nothing once we have been evicted.
    pub(crate) async fn require_entry(&self) -> Result<()> {
        match &self.entry {
            Some(entry) if self.io.lstat(entry).await?.is_none() => Err(Code::Evicted.into()),
            _ => Ok(()),
        }
    }

    fn path_inside(&mut self) -> Option<String> {
        debug_assert_eq!(self.shape, Shape::Folder);
        let inside = path::join(self.entry.as_ref()?, &self.contents.len().to_string());
        self.contents.push(inside.clone());
        Some(inside)
    }
}

/// The fence: a path through a claim leads nowhere once the claim has been evicted.
fn evicted_if_gone<T>(outcome: Result<T>) -> Result<T> {
    if failed_with(&outcome, Code::NotFound) { Err(Code::Evicted.into()) } else { outcome }
}

/// Whether anyone has a claim on `resource`. It only reads.
pub(crate) async fn is_claimed(project: &Project<'_>, resource: &str) -> bool {
    let entries =
        project.io.log_unless_absent(project.io.list(&project.path(LOCKS)).await).unwrap_or_default();
    entries.iter().filter_map(Tag::of).any(|tag| tag.label == resource)
}
