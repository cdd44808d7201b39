//! The count of reviews that have failed in a row.

use serde::Serialize;

use super::layout::{FAILURES, Make, Project, STATE};
use super::pause::RESOURCE;
use super::transaction::{Shape, Transaction, transact};
use crate::format::{Json, JsonBuf, json, time};
use crate::sys::Result;

/// This many failures in a row make a plugin pause itself.
pub const THRESHOLD: u64 = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Failures<'a> {
    v: u32,
    consecutive: u64,
    last_at: String,
    last_reason: Json<'a>,
}

/// The count. A missing, damaged or unreadable file gives 0.
pub async fn count(project: &Project<'_>) -> u64 {
    count_in(json::read_or_log(project.io, &project.path(FAILURES)).await)
}

pub(super) fn count_in(file: Option<JsonBuf>) -> u64 {
    file.and_then(|file| file.as_json().members().get_number("consecutive")).map_or(0, |count| count as u64)
}

/// Counts one more failure, and gives the new count even where it could not be stored.
pub async fn record(project: &Project<'_>, reason: Json<'_>) -> u64 {
    let (io, path) = (project.io, project.path(FAILURES));
    if io.log_err(project.folder(STATE, Make::Everything).await).is_none() {
        return count(project).await.saturating_add(1);
    }
    let mut consecutive = 1;
    let mut tx = Transaction::new(project, RESOURCE, Shape::File, Make::Everything);
    let outcome = transact!(tx, async {
        consecutive = count_in(json::read(io, &path).await?).saturating_add(1);
        let failures = Failures { v: 1, consecutive, last_at: time::iso(io.now()), last_reason: reason };
        tx.replace(&path, json::to_json(&failures).text().as_bytes()).await
    });
    io.log_err(outcome);
    consecutive
}

/// Sets the count back to 0.
pub async fn clear(project: &Project<'_>) {
    project.io.log_unless_absent(try_clear(project).await);
}

async fn try_clear(project: &Project<'_>) -> Result<()> {
    let path = project.path(FAILURES);
    // Every successful review comes here, and nearly always there is nothing to clear.
    if project.io.lstat(&path).await?.is_none() {
        return Ok(());
    }
    project.folder(STATE, Make::Nothing).await?;
    let mut tx = Transaction::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    transact!(tx, tx.remove(&path))
}
