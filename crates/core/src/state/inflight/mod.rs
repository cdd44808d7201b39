//! The inflight lock: one review of a file at a time.
//!
//! It is one plain file in `state/inflight/`, where nothing else may ever be, because the stop gate
//! counts that folder's entries. The file appears whole, by `link`. Every later change is a transaction.
//!
//! A hook may take a lock, pass its path to a worker and exit. So a process that exits with status 0 *hands on*
//! the locks that it still holds: they then name no holder, and last until someone releases them or their TTL ends.

mod file;
pub mod killed;
mod requests;

use serde::Serialize;
use ts_rs::TS;

pub use self::file::Lock;
use self::file::Request;
use self::requests::Hold;
pub use self::requests::Requests;
use super::layout::{INFLIGHT, Make, Project, REVIEWING, inflight_name};
use super::transaction::{Shape, Transaction, transact};
use crate::format::{Json, JsonBuf, hash};
use crate::owner::{Liveness, TempFile, Witness, temp};
use crate::sys::{Access, Code, Error, Io, Kind, Result, failed_with, path};

/// The result of asking for a lock.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Attempt {
    /// The lock was free.
    Acquired,
    /// Its holder was dead, or its time was up.
    Recovered,
    /// Someone holds it.
    InFlight,
    /// Others took and released it so fast that every try of ours failed.
    Race,
    /// The disk refused.
    Error,
}

fn resource(lock_path: &str) -> String {
    format!("inflight-{}", hash::short_hex(path::name(lock_path).as_bytes()))
}

/// Takes the lock on `file`, or says at once why not. `shown` is the file's name for people.
pub async fn try_acquire(
    project: &Project<'_>,
    requests: &Requests,
    file: &[u8],
    shown: Json<'_>,
    ttl_ms: f64,
) -> Attempt {
    let (io, name) = (project.io, inflight_name(file));
    let path = path::join(&project.path(INFLIGHT), &name);
    let outcome = acquire(project, &path, Request { shown, ttl_ms }).await;
    let (attempt, hold) = io.log_err(outcome).unwrap_or((Attempt::Error, None));
    if hold.is_some() {
        io.log_err(killed::forget(project, &name).await);
    }
    requests.insert(path, hold);
    attempt
}

async fn acquire(project: &Project<'_>, path: &str, request: Request<'_>) -> Result<(Attempt, Option<Hold>)> {
    let io = project.io;
    project.folder(INFLIGHT, Make::Everything).await?;
    for _ in 0..3 {
        let (attempt, taken) = match Lock::read(io, path).await? {
            None => (Attempt::Acquired, create(project, path, request).await),
            Some(lock) if lock.is_held(io, request.ttl_ms) => return Ok((Attempt::InFlight, None)),
            Some(_) => (Attempt::Recovered, take_over(project, path, request).await),
        };
        if !failed_with(&taken, Code::Exists) {
            return Ok((attempt, Some(Hold { _witness: taken? })));
        }
    }
    Ok((Attempt::Race, None))
}

async fn draft(project: &Project<'_>, request: Request<'_>) -> Result<(String, Option<Witness>)> {
    let access = Request::access(project.io);
    request.write(project.io, project.temp_file_as(Make::Everything, access).await?, access).await
}

/// `EEXIST` if someone else was faster.
async fn create(project: &Project<'_>, path: &str, request: Request<'_>) -> Result<Option<Witness>> {
    let io = project.io;
    let (draft, witness) = draft(project, request).await?;
    let linked = io.link(&draft, path).await;
    io.log_err(io.unlink(&draft).await);
    if temp::lacks_links(&linked) {
        create_in_place(io, path, request).await
    } else {
        linked.map(|()| witness)
    }
}

async fn create_in_place(io: &Io, path: &str, request: Request<'_>) -> Result<Option<Witness>> {
    let access = Request::access(io);
    let file = TempFile { file: io.open(path, access, 0o666).await?, path: path.to_owned() };
    Ok(request.write(io, file, access).await?.1)
}

/// `EEXIST` if the lock is no longer the stale one.
async fn take_over(project: &Project<'_>, path: &str, request: Request<'_>) -> Result<Option<Witness>> {
    let (io, resource) = (project.io, resource(path));
    let mut tx = Transaction::new(project, &resource, Shape::Folder, Make::Everything);
    transact!(tx, async {
        Lock::read(io, path).await?.filter(|lock| !lock.is_held(io, request.ttl_ms)).ok_or(Code::Exists)?;
        let (draft, witness) = draft(project, request).await?;
        let replaced = tx.replace_with_file(path, &draft).await;
        if replaced.is_err() {
            io.log_err(io.unlink(&draft).await);
        }
        // A sandbox may refuse a rename between folders. No temporary file may lie in `inflight/`, so the
        // lock is then removed and created again.
        if failed_with(&replaced, Code::CrossDevice) {
            tx.remove(path).await?;
            return create_in_place(io, path, request).await;
        }
        replaced.map(|()| witness)
    })
}

/// Frees the lock at `lock_path`.
///
/// A thread that has asked for this lock frees it only if it is its own, since it may have been refused or have
/// outlasted its TTL. Any other thread was given the path by the holder, and frees whichever lock is there.
pub async fn release(io: &Io, requests: &Requests, lock_path: &str) {
    let Some(project) = project_of(io, lock_path) else {
        return io.log(&Error::new(Code::Invalid, "not an inflight lock").at(lock_path));
    };
    let may_free: Condition = if requests.contains(lock_path) { Lock::is_ours } else { |_, _| true };
    io.log_unless_absent(remove_if(&project, lock_path, may_free, Ending::Finished).await);
    requests.end_hold(lock_path);
}

fn project_of<'a>(io: &'a Io, lock_path: &str) -> Option<Project<'a>> {
    Project::containing(io, path::parent(lock_path)?, INFLIGHT)
}

/// Keeps the locks that this thread holds in force after it has exited.
pub async fn hand_on(io: &Io, requests: &Requests) {
    for path in requests.held_paths() {
        if let Some(project) = project_of(io, &path) {
            io.log_unless_absent(disown(&project, &path).await);
        }
        requests.end_hold(&path);
    }
}

/// A rival who has read the old content would find us dead once we exit. The transaction waits for it, or evicts it.
async fn disown(project: &Project<'_>, path: &str) -> Result<()> {
    let io = project.io;
    if read_if(io, path, Lock::is_ours).await?.is_none() {
        return Ok(());
    }
    project.folder(INFLIGHT, Make::Nothing).await?;
    let resource = resource(path);
    let mut tx = Transaction::new(project, &resource, Shape::File, Make::BelowRoot);
    transact!(tx, async {
        // Opened before the check, so that the write cannot reach a successor's lock even if we are evicted.
        let file = io.open(path, Access::Overwrite, 0).await?;
        let Some(lock) = read_if(io, path, Lock::is_ours).await? else { return Ok(()) };
        lock.disown(io, &file).await?;
        tx.confirm().await
    })
}

type Condition = fn(&Lock, &Io) -> bool;

async fn read_if(io: &Io, path: &str, condition: Condition) -> Result<Option<Lock>> {
    Ok(Lock::read(io, path).await?.filter(|lock| condition(lock, io)))
}

/// How the review behind a lock ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Finished,
    Killed,
}

/// Removes the lock of a killed review and the plugin's marker of it, and records the kill.
pub async fn remove_killed(project: &Project<'_>, path: &str, is_killed: Condition) -> Result<bool> {
    remove_if(project, path, is_killed, Ending::Killed).await
}

/// Removes a lock that meets `condition` both before and in the transaction.
async fn remove_if(project: &Project<'_>, path: &str, condition: Condition, ending: Ending) -> Result<bool> {
    let io = project.io;
    if read_if(io, path, condition).await?.is_none() {
        return Ok(false);
    }
    project.folder(INFLIGHT, Make::Nothing).await?;
    let resource = resource(path);
    let mut tx = Transaction::new(project, &resource, Shape::Folder, Make::BelowRoot);
    transact!(tx, async {
        let Some(lock) = read_if(io, path, condition).await? else { return Ok(false) };
        if ending == Ending::Killed {
            let file = lock.file.as_ref().map(JsonBuf::as_json);
            killed::record(project, path::name(path), file, lock.modified_ms).await;
            io.log_unless_absent(remove_marker(project, &mut tx, &lock).await);
        }
        tx.remove(path).await.map(|()| true)
    })
}

/// The plugin's worker writes a marker just before its review takes the lock, and the stop gate waits for both.
/// One that is newer than the lock is another worker's.
async fn remove_marker(project: &Project<'_>, tx: &mut Transaction<'_>, lock: &Lock) -> Result<()> {
    let name = format!("{}.json", path::name(&lock.lock_path));
    let marker = path::join(&project.folder(REVIEWING, Make::Nothing).await?, &name);
    match project.io.lstat(&marker).await? {
        Some(stat) if stat.kind == Kind::File && stat.modified_ms <= lock.modified_ms => {
            tx.remove(&marker).await
        }
        _ => Ok(()),
    }
}

/// Every lock, held or not.
pub async fn list(project: &Project<'_>) -> Vec<Lock> {
    let (io, folder) = (project.io, project.path(INFLIGHT));
    let mut locks = Vec::new();
    for entry in io.log_unless_absent(io.list(&folder).await).unwrap_or_default() {
        locks.extend(io.log_err(Lock::read(io, &path::join(&folder, &entry.name)).await).flatten());
    }
    locks
}

/// Removes the locks of dead holders, and counts them.
pub async fn sweep(project: &Project<'_>) -> u32 {
    let is_dead = |lock: &Lock, _: &Io| lock.holder == Liveness::Dead;
    let mut removed = 0;
    for lock in list(project).await {
        if is_dead(&lock, project.io)
            && project.io.log_err(remove_killed(project, &lock.lock_path, is_dead).await) == Some(true)
        {
            removed += 1;
        }
    }
    removed
}
