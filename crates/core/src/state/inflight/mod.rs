//! The inflight lock: one review of a file at a time.
//!
//! It is one plain file in `state/inflight/`, where nothing else may ever be, because the stop gate
//! counts that folder's entries. The file appears whole, by `link`. Takeover and release happen under a claim.

mod file;

use serde::Serialize;
use ts_rs::TS;

pub use self::file::Lock;
use self::file::Request;
use super::layout::{INFLIGHT, Make, Project, REVIEWING, inflight_name};
use super::transaction::{Shape, Transaction, transact};
use crate::format::{Json, hash};
use crate::owner::{Liveness, TempFile, Witness, temp};
use crate::sys::{Code, Error, Io, Kind, Result, failed_with, path};

/// What came of asking for a lock.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Attempt {
    /// The lock was free.
    Acquired,
    /// Its holder was dead, or its time was up.
    Recovered,
    /// Someone holds it.
    InFlight,
    /// Others kept taking and releasing it under our hands.
    Race,
    /// The disk refused.
    Error,
}

fn resource(lock_path: &str) -> String {
    format!("inflight-{}", hash::short_hex(path::name(lock_path).as_bytes()))
}

/// The path of a lock that was taken, and the witness that its holder must keep until it releases it.
pub type Kept = Option<(String, Witness)>;

/// Takes the lock on `file`, or says at once why not. `shown` is the file's name for people.
pub async fn try_acquire(
    project: &Project<'_>,
    file: &[u8],
    shown: Json<'_>,
    ttl_ms: f64,
) -> (Attempt, Kept) {
    let outcome = acquire(project, &inflight_name(file), Request { shown, ttl_ms }).await;
    project.io.log_err(outcome).unwrap_or((Attempt::Error, None))
}

async fn acquire(project: &Project<'_>, name: &str, request: Request<'_>) -> Result<(Attempt, Kept)> {
    let io = project.io;
    let path = path::join(&project.folder(INFLIGHT, Make::Everything).await?, name);
    for _ in 0..3 {
        let (attempt, taken) = match Lock::read(io, &path).await? {
            None => (Attempt::Acquired, create(project, &path, request).await),
            Some(lock) if lock.is_held(io, request.ttl_ms) => return Ok((Attempt::InFlight, None)),
            Some(_) => (Attempt::Recovered, take_over(project, &path, request).await),
        };
        if !failed_with(&taken, Code::Exists) {
            return Ok((attempt, taken?.map(|witness| (path, witness))));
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
        // No copy may lie beside a lock even for a moment, so where nothing moves between folders it is made anew.
        if failed_with(&replaced, Code::CrossDevice) {
            tx.remove(path).await?;
            return create_in_place(io, path, request).await;
        }
        replaced.map(|()| witness)
    })
}

/// Frees the lock at `lock_path`, if this thread still holds it.
pub async fn release(io: &Io, lock_path: &str) {
    let Some(project) = path::parent(lock_path).and_then(|folder| Project::containing(io, folder, INFLIGHT))
    else {
        return io.log(&Error::new(Code::Invalid, "not an inflight lock").at(lock_path));
    };
    io.log_unless_absent(remove_if(&project, lock_path, Lock::is_ours).await);
}

/// Removes a lock that meets `condition` both before and under the claim, and another holder's marker with it.
pub async fn remove_if(project: &Project<'_>, path: &str, condition: fn(&Lock, &Io) -> bool) -> Result<bool> {
    let io = project.io;
    let read = || async { Lock::read(io, path).await.map(|lock| lock.filter(|lock| condition(lock, io))) };
    if read().await?.is_none() {
        return Ok(false);
    }
    project.folder(INFLIGHT, Make::Nothing).await?;
    let resource = resource(path);
    let mut tx = Transaction::new(project, &resource, Shape::Folder, Make::BelowRoot);
    transact!(tx, async {
        let Some(lock) = read().await? else { return Ok(false) };
        if !lock.is_ours(io) {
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
            && project.io.log_err(remove_if(project, &lock.lock_path, is_dead).await) == Some(true)
        {
            removed += 1;
        }
    }
    removed
}
