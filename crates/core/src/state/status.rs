//! Everything about a project at a glance.

use serde::Serialize;
use ts_rs::TS;

use super::inflight::Lock;
use super::layout::{FAILURES, LOG, Make, Project};
use super::pause::Pause;
use super::transaction::{self, Shape, Transaction, transact};
use super::{acks, cache, failures, inflight, pause};
use crate::format::{JsonBuf, json};
use crate::sys::Result;

/// What `readStatus` returns.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The pause, as it was together with `failures`.
    pub pause: Option<Pause>,
    /// How many reviews have failed in a row.
    pub failures: u64,
    /// The inflight locks.
    pub inflight: Vec<Lock>,
    /// How many concerns are acknowledged.
    pub acks: usize,
    /// How many reviews are cached.
    pub cache_entries: usize,
    /// The size of the log.
    pub log_bytes: u64,
}

/// Reads it all. It writes a claim only if someone is changing the pause or the count.
pub async fn read(project: &Project<'_>) -> Status {
    let io = project.io;
    let (pause, counter) = pause_and_counter(project).await;
    Status {
        pause,
        failures: failures::count_in(counter),
        inflight: inflight::list(project).await,
        acks: acks::read(project).await.iter().len(),
        cache_entries: cache::count(project).await,
        log_bytes: io.log_err(io.stat(&project.path(LOG)).await).flatten().map_or(0, |stat| stat.size),
    }
}

type Pair = (Option<Pause>, Option<JsonBuf>);

async fn pause_and_counter(project: &Project<'_>) -> Pair {
    // If two readings agree and nobody held the lock between them, no resume was half done.
    let mut pair = read_pair(project).await;
    if !transaction::is_claimed(project, pause::RESOURCE).await && pair == read_pair(project).await {
        return pair;
    }
    let mut tx = Transaction::new(project, pause::RESOURCE, Shape::File, Make::BelowRoot);
    let outcome: Result<()> = transact!(tx, async {
        pair = read_pair(project).await;
        tx.confirm().await
    });
    project.io.log_err(outcome);
    pair
}

async fn read_pair(project: &Project<'_>) -> Pair {
    (pause::read(project).await, json::read_or_log(project.io, &project.path(FAILURES)).await)
}
