//! The inflight lock: one review of a file at a time.
//!
//! It is one plain file in `state/inflight/`, where nothing else may ever be, because the stop gate
//! counts that folder's entries. Line 1 is the pid, and line 2 is JSON that tells the holder from
//! any other. The file appears whole, by `link`. Takeover and release happen under a claim.

use serde::Serialize;
use ts_rs::TS;

use super::claim::{Claim, Shape, under_claim};
use super::layout::{INFLIGHT, Make, Project, inflight_name};
use crate::format::{JsNumber, Json, JsonBuf, hash, json, text};
use crate::owner::Liveness;
use crate::sys::{Code, Domain, Durability, Error, Io, Kind, Owner, Result, path};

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

/// The second line of a lock file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    domain: String,
    start: u64,
    thread: u32,
    file: Json<'a>,
    ttl_ms: JsNumber,
}

/// A lock file as it was found.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    /// Where it is.
    pub lock_path: String,
    /// The reviewed file, which a lock of the reference module does not tell.
    #[ts(type = "string | null")]
    pub file: Option<JsonBuf>,
    /// Its holder's pid.
    pub pid: Option<u32>,
    /// How long ago it was taken.
    pub age_ms: u64,
    /// How long its holder meant it to last.
    pub ttl_ms: Option<f64>,
    /// Whether its holder lives. Unknown for a bare pid, which could be from anywhere.
    pub holder: Liveness,
    #[serde(skip)]
    owner: Option<Owner>,
    #[serde(skip)]
    exact_age_ms: f64,
}

impl Lock {
    async fn read(io: &Io, path: &str) -> Result<Option<Self>> {
        let Some(mut stat) = io.lstat(path).await? else { return Ok(None) };
        let mut content = Vec::new();
        if stat.kind == Kind::File {
            // Age and content must be those of one file, which may be newer than the one just seen.
            let Some((file, opened)) = io.open_to_read(path).await? else { return Ok(None) };
            content = file.read_at(io, 0, opened.size.min(1 << 16) as usize).await?;
            stat = opened;
        }
        let content = text::decode(&content);
        let (pid, details) = content.split_once('\n').unwrap_or((&content, ""));
        let pid = pid.trim_ascii().parse().ok();
        let details = Json::parse(details).map(Json::members).unwrap_or_default();
        let owner = pid.and_then(|pid| {
            let domain = Domain::parse(&details.get("domain")?.string()?)?;
            let (start, thread) = (details.get_number("start")? as u64, details.get_number("thread")? as u32);
            Some(Owner { domain, pid, start, thread })
        });
        let holder = match owner {
            Some(owner) => owner.process_liveness(io).await,
            None => Liveness::Unknown,
        };
        let (file, ttl_ms) = (details.get_string("file").map(Json::to_buf), details.get_number("ttlMs"));
        let (lock_path, exact_age_ms) = (path.to_owned(), io.now() as f64 - stat.modified_ms);
        Ok(Some(Self {
            lock_path,
            file,
            pid,
            age_ms: exact_age_ms as u64,
            ttl_ms,
            holder,
            owner,
            exact_age_ms,
        }))
    }

    fn is_held(&self, ttl_ms: f64) -> bool {
        self.exact_age_ms <= ttl_ms && self.holder != Liveness::Dead
    }

    /// Whether this thread took it. A bare pid says no more than which process did.
    fn is_ours(&self, io: &Io) -> bool {
        self.owner.map_or(self.pid == Some(io.me().pid), |owner| owner == io.me())
    }
}

fn resource(lock_path: &str) -> String {
    format!("inflight-{}", hash::short_hex(path::name(lock_path).as_bytes()))
}

/// Takes the lock on `file`, or says at once why not. `shown` is the file's name for people.
pub async fn try_acquire(project: &Project<'_>, file: &[u8], shown: Json<'_>, ttl_ms: f64) -> Attempt {
    let io = project.io;
    let Owner { domain, pid, start, thread } = io.me();
    let details =
        Details { domain: domain.to_string(), start, thread, file: shown, ttl_ms: JsNumber(ttl_ms) };
    let body = format!("{pid}\n{}\n", json::to_json(&details).text());
    io.log_err(acquire(project, &inflight_name(file), body.as_bytes(), ttl_ms).await)
        .unwrap_or(Attempt::Error)
}

async fn acquire(project: &Project<'_>, name: &str, body: &[u8], ttl_ms: f64) -> Result<Attempt> {
    let io = project.io;
    let path = path::join(&project.folder(INFLIGHT, Make::Everything).await?, name);
    for _ in 0..3 {
        match Lock::read(io, &path).await? {
            None => {
                let temp = project.temp_file(Make::Everything).await?;
                if temp.persist_new(io, &path, body, Durability::Cached).await? {
                    return Ok(Attempt::Acquired);
                }
            }
            Some(lock) if lock.is_held(ttl_ms) => return Ok(Attempt::InFlight),
            Some(_) if take_over(project, &path, body, ttl_ms).await? => return Ok(Attempt::Recovered),
            Some(_) => {}
        }
    }
    Ok(Attempt::Race)
}

async fn take_over(project: &Project<'_>, path: &str, body: &[u8], ttl_ms: f64) -> Result<bool> {
    let resource = resource(path);
    let mut claim = Claim::new(project, &resource, Shape::File, Make::Everything);
    under_claim!(claim, async {
        let stale = Lock::read(project.io, path).await?.is_some_and(|lock| !lock.is_held(ttl_ms));
        if stale {
            claim.replace(path, body).await?;
        }
        Result::Ok(stale)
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

/// Removes a lock that meets `condition` both before and under the claim.
pub async fn remove_if(project: &Project<'_>, path: &str, condition: fn(&Lock, &Io) -> bool) -> Result<bool> {
    let io = project.io;
    let meets =
        || async { Lock::read(io, path).await.map(|lock| lock.is_some_and(|lock| condition(&lock, io))) };
    if !meets().await? {
        return Ok(false);
    }
    project.folder(INFLIGHT, Make::Nothing).await?;
    let resource = resource(path);
    let mut claim = Claim::new(project, &resource, Shape::Folder, Make::BelowRoot);
    under_claim!(claim, async {
        let still = meets().await?;
        if still {
            claim.remove(path).await?;
        }
        Result::Ok(still)
    })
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
