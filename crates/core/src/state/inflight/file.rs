//! What an inflight lock holds. Line 1 is the pid, and line 2 is JSON that identifies the holder.

use serde::Serialize;
use ts_rs::TS;

use crate::format::{JsNumber, Json, JsonBuf, hash, json, text};
use crate::owner::{Claimant, HeldBy, Liveness, TempFile, Witness};
use crate::sys::{Access, Domain, File, Io, Kind, Owner, Result};

/// The second line of a lock file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    domain: String,
    start: u64,
    thread: u32,
    file: Json<'a>,
    ttl_ms: JsNumber,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<&'a str>,
}

/// The second line of a lock that was handed on. It names no process whose death would free the lock.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HandedDetails<'a> {
    file: Option<&'a JsonBuf>,
    ttl_ms: Option<JsNumber>,
    handed_by: String,
}

/// Identifies this thread, which may still release a lock after handing it on. A pid would not do: sandboxes repeat them.
fn fingerprint(io: &Io) -> String {
    let Owner { domain, pid, start, thread } = io.me();
    hash::short_hex(format!("{domain}.{pid}.{start}.{thread}").as_bytes())
}

/// A lock file as it was found.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    /// Where it is.
    pub lock_path: String,
    /// The reviewed file, which a lock of the reference module does not name.
    #[ts(type = "string | null")]
    pub file: Option<JsonBuf>,
    /// The pid of the process that took it.
    pub pid: Option<u32>,
    /// How long ago it was taken.
    pub age_ms: u64,
    /// How long its holder meant it to last.
    pub ttl_ms: Option<f64>,
    /// Whether its holder lives. Unknown for a bare pid, which could be from anywhere, and once it is handed on.
    pub holder: Liveness,
    #[serde(skip)]
    owner: Option<Owner>,
    #[serde(skip)]
    handed_by: Option<String>,
    #[serde(skip)]
    size: u64,
    #[serde(skip)]
    pub(super) modified_ms: f64,
}

impl Lock {
    pub(super) async fn read(io: &Io, path: &str) -> Result<Option<Self>> {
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
        let platform = details.get("witness").and_then(Json::string);
        let (seen_ms, witness) = (stat.modified_ms, platform.as_deref().map(|platform| (path, platform)));
        let holder = match owner {
            Some(owner) => {
                match (Claimant { owner, held_by: HeldBy::Process, seen_ms, witness })
                    .verdict(io)
                    .await
                    .into()
                {
                    // A process has its pid. That is no proof, but the TTL ends this lock either way.
                    Liveness::Unknown if owner.domain == io.me().domain => Liveness::Alive,
                    liveness => liveness,
                }
            }
            None => Liveness::Unknown,
        };
        let (file, ttl_ms) = (details.get_string("file").map(Json::to_buf), details.get_number("ttlMs"));
        let (lock_path, modified_ms) = (path.to_owned(), stat.modified_ms);
        Ok(Some(Self {
            lock_path,
            file,
            pid,
            age_ms: (io.now() as f64 - modified_ms) as u64,
            ttl_ms,
            holder,
            owner,
            handed_by: details.get("handedBy").and_then(Json::string),
            size: stat.size,
            modified_ms,
        }))
    }

    pub(super) fn is_held(&self, io: &Io, ttl_ms: f64) -> bool {
        io.now() as f64 - self.modified_ms <= ttl_ms && self.holder != Liveness::Dead
    }

    /// Whether this thread took it. For a bare pid, whether this process did.
    pub(super) fn is_ours(&self, io: &Io) -> bool {
        match (self.owner, &self.handed_by) {
            (Some(owner), _) => owner == io.me(),
            (None, Some(handed_by)) => *handed_by == fingerprint(io),
            (None, None) => self.pid == Some(io.me().pid),
        }
    }

    /// Whether the process that took it has left it to another.
    pub fn is_handed_on(&self) -> bool {
        self.handed_by.is_some()
    }

    /// Rewrites our lock, which is open as `file`, so that it names no holder. It keeps its age.
    ///
    /// It writes in place because the lock must never be missing, even in a sandbox that cannot rename between folders.
    pub(super) async fn disown(&self, io: &Io, file: &File) -> Result<()> {
        let (ttl_ms, handed_by) = (self.ttl_ms.map(JsNumber), fingerprint(io));
        let details = json::to_json(&HandedDetails { file: self.file.as_ref(), ttl_ms, handed_by });
        let mut body = format!("{}\n{}", io.me().pid, details.text()).into_bytes();
        // Padded to the old length, one write replaces all of it.
        body.resize(body.len().max(self.size as usize - 1), b' ');
        body.push(b'\n');
        file.write_all(io, &body).await?;
        io.log_err(file.set_modified(io, self.modified_ms).await);
        Ok(())
    }
}

/// The lock that a caller asks for.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) shown: Json<'a>,
    pub(super) ttl_ms: f64,
}

impl Request<'_> {
    /// Windows replaces no file that is open, so there a witness would keep an expired lock from being taken over.
    pub(super) fn access(io: &Io) -> Access {
        if io.is_windows() { Access::Create } else { Witness::access(io) }
    }

    /// Writes the lock into a file that was just created with `access`. A failure removes it.
    pub(super) async fn write(
        self,
        io: &Io,
        TempFile { path, file }: TempFile,
        access: Access,
    ) -> Result<(String, Option<Witness>)> {
        let held = if access == Access::Hold { Witness::confirm(io, file, &path).await } else { Err(file) };
        let Owner { domain, pid, start, thread } = io.me();
        let witness = held.is_ok().then_some(&*io.identity().platform);
        let details = Details {
            domain: domain.to_string(),
            start,
            thread,
            file: self.shown,
            ttl_ms: JsNumber(self.ttl_ms),
            witness,
        };
        let body = format!("{pid}\n{}\n", json::to_json(&details).text());
        let written =
            held.as_ref().map_or_else(|file| file, Witness::file).write_all(io, body.as_bytes()).await;
        let witness = held.ok();
        if written.is_err() {
            io.log_err(io.unlink(&path).await);
        }
        written.map(|_| (path, witness))
    }
}
