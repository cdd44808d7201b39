//! Everything about a project at a glance.

use std::collections::BTreeMap;

use super::inflight::Lock;
use super::layout::{FAILURES, LOG, Make};
use super::pause::Pause;
use super::{Project, acks, cache, failures, inflight, pause};
use crate::Result;
use crate::claim::{self, Claim, Shape, under_claim};
use crate::json::{Json, Object, ToJson};

/// What `readStatus` returns.
#[derive(Debug)]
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

impl ToJson for Status {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("pause", &self.pause)
            .with("failures", &self.failures)
            .with("inflight", &self.inflight)
            .with("acks", &self.acks)
            .with("cacheEntries", &self.cache_entries)
            .with("logBytes", &self.log_bytes)
            .write_json(out);
    }
}

/// Reads it all. It writes nothing unless it meets a writer.
pub async fn read(project: &Project<'_>) -> Status {
    let io = project.io;
    let (pause, counter) = pause_and_counter(project).await;
    let mut hashes = BTreeMap::new();
    for (hash, _) in acks::read(project).await {
        hashes.insert(Json::trusted(&hash.0).string_bytes().unwrap_or_default(), 0usize);
    }
    Status {
        pause,
        failures: failures::count_in(counter.as_deref()),
        inflight: inflight::list(project).await,
        acks: hashes.len(),
        cache_entries: cache::count(project).await,
        log_bytes: io.hide(io.stat(&project.path(LOG)).await).flatten().map_or(0, |stat| stat.size),
    }
}

type Pair = (Option<Pause>, Option<String>);

async fn pause_and_counter(project: &Project<'_>) -> Pair {
    // Two equal readings with no claim between them cannot have caught a resume half done.
    let mut pair = read_pair(project).await;
    if !claim::is_claimed(project, pause::RESOURCE).await && pair == read_pair(project).await {
        return pair;
    }
    let mut claim = Claim::new(project, pause::RESOURCE, Shape::File, Make::BelowRoot);
    let outcome: Result<()> = under_claim!(claim, async {
        pair = read_pair(project).await;
        claim.confirm().await
    });
    project.io.hide(outcome);
    pair
}

async fn read_pair(project: &Project<'_>) -> Pair {
    (pause::read(project).await, project.io.hide(project.read_json(&project.path(FAILURES)).await).flatten())
}
