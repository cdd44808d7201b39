//! The inflight lock: one review of a file at a time.
//!
//! It is one plain file in `state/inflight/`, where nothing else may ever be, because the stop gate
//! counts that folder's entries. Line 1 is the pid, and line 2 is JSON that tells the holder from
//! any other. The file appears whole, by `link`. Takeover and release happen under a claim.

use super::Project;
use super::layout::{INFLIGHT, Make, inflight_name};
use crate::claim::{Claim, Shape, under_claim};
use crate::host::Kind;
use crate::json::{Json, Object, Raw, ToJson};
use crate::owner::{Domain, Liveness, Owner};
use crate::{Code, Error, Io, Result, hash, path, staged, text};

/// What came of asking for a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Failed,
}

impl ToJson for Attempt {
    fn write_json(&self, out: &mut String) {
        let result = Object::new().with("acquired", &matches!(self, Self::Acquired | Self::Recovered));
        match self {
            Self::Acquired => result,
            Self::Recovered => result.with("recoveredStale", &true),
            Self::InFlight => result.with("reason", &"in-flight"),
            Self::Race => result.with("reason", &"race"),
            Self::Failed => result.with("reason", &"error"),
        }
        .write_json(out);
    }
}

/// A lock file as it was found.
#[derive(Debug)]
pub struct Lock {
    /// Where it is.
    pub path: String,
    /// Whether its holder lives. Unknown for a bare pid, which could be from anywhere.
    pub holder: Liveness,
    pub(crate) age_ms: f64,
    pub(crate) pid: Option<u32>,
    owner: Option<Owner>,
    pub(crate) file: Option<Raw>,
    pub(crate) ttl_ms: Option<f64>,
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
        let details = Json::parse(details).unwrap_or(Json::trusted("null")).members();
        let owner = pid.and_then(|pid| {
            let domain = Domain::parse(&details.get("domain")?.string()?)?;
            let (start, thread) = (details.get_number("start")? as u64, details.get_number("thread")? as u32);
            Some(Owner { domain, pid, start, thread })
        });
        let holder = match owner {
            Some(owner) => owner.process_liveness(io).await,
            None => Liveness::Unknown,
        };
        let (file, ttl_ms) = (details.get_string("file").map(Json::to_raw), details.get_number("ttlMs"));
        let age_ms = io.now() as f64 - stat.modified_ms;
        Ok(Some(Self { path: path.to_owned(), holder, age_ms, pid, owner, file, ttl_ms }))
    }

    fn is_held(&self, ttl_ms: f64) -> bool {
        self.age_ms <= ttl_ms && self.holder != Liveness::Dead
    }

    /// Whether this thread took it. A bare pid says no more than which process did.
    fn is_ours(&self, io: &Io) -> bool {
        self.owner.map_or(self.pid == Some(io.me().pid), |owner| owner == io.me())
    }
}

impl ToJson for Lock {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("lockPath", &self.path)
            .with("file", &self.file)
            .with("pid", &self.pid)
            .with("ageMs", &(self.age_ms as u64))
            .with("ttlMs", &self.ttl_ms)
            .with("holder", &self.holder.name())
            .write_json(out);
    }
}

fn resource(lock_path: &str) -> String {
    format!("inflight-{}", hash::short_hex(path::name(lock_path).as_bytes()))
}

/// Takes the lock on `file`, or says at once why not. `shown` is the file's name for people.
pub async fn try_acquire(project: &Project<'_>, file: &[u8], shown: Json<'_>, ttl_ms: f64) -> Attempt {
    let io = project.io;
    let Owner { domain, pid, start, thread } = io.me();
    let details = Object::new()
        .with("domain", &domain.to_string())
        .with("start", &start)
        .with("thread", &thread)
        .with("file", &shown)
        .with("ttlMs", &ttl_ms);
    let body = format!("{pid}\n{}\n", details.to_json().0);
    io.hide(acquire(project, &inflight_name(file), body.as_bytes(), ttl_ms).await).unwrap_or(Attempt::Failed)
}

async fn acquire(project: &Project<'_>, name: &str, body: &[u8], ttl_ms: f64) -> Result<Attempt> {
    let io = project.io;
    let path = path::join(&project.folder(INFLIGHT, Make::Everything).await?, name);
    for _ in 0..3 {
        match Lock::read(io, &path).await? {
            None => {
                let draft = project.stage(Make::Everything).await?;
                if staged::publish_new(io, draft, &path, body, false).await? {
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
        return io.note(&Error::new(Code::Invalid, "not an inflight lock").at(lock_path));
    };
    io.hide_absent(remove_if(&project, lock_path, Lock::is_ours).await);
}

/// Removes a lock that meets `condition` both before and under the claim.
pub(crate) async fn remove_if(
    project: &Project<'_>,
    path: &str,
    condition: fn(&Lock, &Io) -> bool,
) -> Result<bool> {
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
    for entry in io.hide_absent(io.list(&folder).await).unwrap_or_default() {
        locks.extend(io.hide(Lock::read(io, &path::join(&folder, &entry.name)).await).flatten());
    }
    locks
}

/// Removes the locks of dead holders, and counts them.
pub async fn sweep(project: &Project<'_>) -> u32 {
    let is_dead = |lock: &Lock, _: &Io| lock.holder == Liveness::Dead;
    let mut removed = 0;
    for lock in list(project).await {
        if is_dead(&lock, project.io)
            && project.io.hide(remove_if(project, &lock.path, is_dead).await) == Some(true)
        {
            removed += 1;
        }
    }
    removed
}
