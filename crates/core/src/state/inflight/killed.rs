//! Records of killed reviews, in `state/killed/`, so that removing a dead lock does not erase what happened.
//!
//! The log cannot hold them: the stop gate goes by a file's last entry there, and would drop its open findings.

use serde::Serialize;

use crate::format::{Json, json};
use crate::owner::Content;
use crate::state::layout::{KILLED, Make, Project};
use crate::sys::{Durability, Kind, Result, path};

/// How long the record of a file that is never reviewed again stays.
const TTL_MS: f64 = 30.0 * 86_400_000.0;

#[derive(Serialize)]
struct Record<'a> {
    file: Option<Json<'a>>,
    /// When the review began, in epoch milliseconds.
    since: u64,
}

/// Notes that the review which began at `since` was killed. `lock_name` is the name of its inflight lock.
pub async fn record(project: &Project<'_>, lock_name: &str, file: Option<Json<'_>>, since: f64) {
    let io = project.io;
    let written = async {
        let folder = project.folder(KILLED, Make::BelowRoot).await?;
        io.log_err(remove_expired(project, &folder).await);
        let body = json::to_json(&Record { file, since: since as u64 });
        let temp = project.temp_file(Make::BelowRoot).await?;
        let temp = temp.fill(io, Content::Bytes(body.text().as_bytes()), Durability::Cached).await?;
        temp.persist(io, &path_of(project, lock_name), Durability::Cached).await
    };
    io.log_err(written.await);
}

/// Removes a file's record, because a new review of it has begun.
pub(super) async fn forget(project: &Project<'_>, lock_name: &str) -> Result<()> {
    let record = path_of(project, lock_name);
    if project.io.lstat(&record).await?.is_some() {
        project.folder(KILLED, Make::Nothing).await?;
        project.io.unlink(&record).await?;
    }
    Ok(())
}

fn path_of(project: &Project<'_>, lock_name: &str) -> String {
    path::join(&project.path(KILLED), &format!("{lock_name}.json"))
}

async fn remove_expired(project: &Project<'_>, folder: &str) -> Result<()> {
    let io = project.io;
    for entry in io.list(folder).await? {
        let record = path::join(folder, &entry.name);
        if entry.kind == Kind::File
            && entry.name.ends_with(".json")
            && io.lstat(&record).await?.is_some_and(|stat| io.now() as f64 - stat.modified_ms > TTL_MS)
        {
            io.unlink(&record).await?;
        }
    }
    Ok(())
}
