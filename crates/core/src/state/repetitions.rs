//! How many reviews in a row have raised each concern, in one shard for each reviewed file.

use std::collections::BTreeMap;

use super::Project;
use super::layout::{Make, REPETITIONS, repetitions_name};
use crate::claim::{Claim, Shape, under_claim};
use crate::host::{Kind, Stat};
use crate::json::{Json, Object, Raw, ToJson};
use crate::{Io, Result, hash, path, time};

const SCHEMA_VERSION: f64 = 2.0;
const BLOCKING_THRESHOLD: f64 = 3.0;
const TTL_MS: f64 = 30.0 * 86_400_000.0;
const SWEEP_PROBABILITY: f64 = 0.05;

/// A reviewed file, as the caller named it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// Its name as a string, which names the shard.
    pub key: &'a str,
    /// The caller's own value, which is stored in the shard.
    pub file: Option<Json<'a>>,
}

/// One concern's run of reviews.
#[derive(Clone, Debug)]
pub struct Repetition {
    /// The concern's hash.
    pub hash: Raw,
    /// How many reviews in a row raised it.
    pub count: f64,
    first_seen_at: Raw,
    last_seen_at: Raw,
}

impl ToJson for Repetition {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("hash", &self.hash)
            .with("count", &self.count)
            .with("firstSeenAt", &self.first_seen_at)
            .with("lastSeenAt", &self.last_seen_at)
            .write_json(out);
    }
}

/// Repetitions in the order in which they were first seen, as a JavaScript `Map` keeps them.
#[derive(Default)]
struct Shard {
    entries: Vec<Repetition>,
    positions: BTreeMap<Vec<u8>, usize>,
}

impl Shard {
    fn parse(io: &Io, text: Option<String>) -> Self {
        let mut shard = Self::default();
        let now = time::iso(io.now()).to_json();
        for entry in text.as_deref().and_then(|text| entries_of(Json::trusted(text))).unwrap_or_default() {
            let entry = entry.members();
            let date =
                |key| entry.get(key).filter(|date| !date.is_null()).map_or_else(|| now.clone(), Json::to_raw);
            if let (Some(hash), Some(count)) = (entry.get_string("hash"), entry.get_number("count"))
                && count > 0.0
            {
                let (first_seen_at, last_seen_at) = (date("firstSeenAt"), date("lastSeenAt"));
                shard.insert(Repetition { hash: hash.to_raw(), count, first_seen_at, last_seen_at });
            }
        }
        shard
    }

    fn position(&self, hash: Json<'_>) -> Option<usize> {
        self.positions.get(&hash.string_bytes()?).copied()
    }

    fn insert(&mut self, repetition: Repetition) {
        let hash = Json::trusted(&repetition.hash.0);
        if let Some(position) = self.position(hash) {
            self.entries[position] = repetition;
            return;
        }
        if let Some(key) = hash.string_bytes() {
            self.positions.insert(key, self.entries.len());
        }
        self.entries.push(repetition);
    }

    /// The shard after one more review, which raised `hashes`. A concern that it did not raise is fixed.
    fn after_review(self, hashes: &[Json<'_>], now: &Raw) -> Vec<Repetition> {
        let mut raised = vec![false; self.entries.len()];
        let mut new = Vec::new();
        for &hash in hashes {
            match self.position(hash) {
                Some(position) => raised[position] = true,
                None => new.push(Repetition {
                    hash: hash.to_raw(),
                    count: 1.0,
                    first_seen_at: now.clone(),
                    last_seen_at: now.clone(),
                }),
            }
        }
        let mut next = Vec::new();
        for (entry, _) in self.entries.into_iter().zip(raised).filter(|(_, raised)| *raised) {
            next.push(Repetition { count: entry.count + 1.0, last_seen_at: now.clone(), ..entry });
        }
        next.append(&mut new);
        next
    }
}

pub(crate) fn entries_of(shard: Json<'_>) -> Option<Vec<Json<'_>>> {
    let shard = shard.members();
    let current = shard.get_number("v") == Some(SCHEMA_VERSION);
    shard.get("entries").filter(|entries| current && entries.is_array()).map(Json::items)
}

fn shard_path(project: &Project<'_>, key: &str) -> String {
    path::join(&project.path(REPETITIONS), &repetitions_name(key))
}

pub(crate) fn resource(shard_path: &str) -> String {
    format!("repetitions-{}", hash::short_hex(path::name(shard_path).as_bytes()))
}

fn body(subject: Subject<'_>, entries: &dyn ToJson) -> Vec<u8> {
    let shard =
        Object::new().with("v", &SCHEMA_VERSION).with_some("file", subject.file).with("entries", entries);
    shard.to_json().0.into_bytes()
}

async fn read(project: &Project<'_>, key: &str) -> Shard {
    Shard::parse(project.io, project.io.hide(project.read_json(&shard_path(project, key)).await).flatten())
}

/// A file's repetitions. A missing, damaged or unreadable shard has none.
pub async fn load(project: &Project<'_>, key: &str) -> Vec<Repetition> {
    read(project, key).await.entries
}

/// Those of `hashes` that have been raised often enough to block. It counts nothing.
pub async fn blocking(project: &Project<'_>, key: &str, hashes: Json<'_>) -> Vec<Repetition> {
    let shard = read(project, key).await;
    let mut found = Vec::new();
    for hash in hashes.items() {
        found.extend(shard.position(hash).map(|position| shard.entries[position].clone()));
    }
    only_blocking(found)
}

fn only_blocking(mut repetitions: Vec<Repetition>) -> Vec<Repetition> {
    repetitions.retain(|repetition| repetition.count >= BLOCKING_THRESHOLD);
    repetitions
}

/// Replaces a file's repetitions with the caller's `entries`.
pub async fn save(project: &Project<'_>, subject: Subject<'_>, entries: Json<'_>) {
    if project.io.hide(project.folder(REPETITIONS, Make::Everything).await).is_some() {
        let (path, body) = (shard_path(project, subject.key), body(subject, &entries));
        let resource = resource(&path);
        let mut claim = Claim::new(project, &resource, Shape::File, Make::Everything);
        let outcome = under_claim!(claim, claim.replace(&path, &body));
        project.io.hide(outcome);
    }
}

/// Counts one live review, which raised `hashes` (all different), and gives the concerns that now block.
pub async fn update(project: &Project<'_>, subject: Subject<'_>, hashes: Json<'_>) -> Vec<Repetition> {
    let (io, path, hashes) = (project.io, shard_path(project, subject.key), hashes.items());
    let now = time::iso(io.now()).to_json();
    if io.hide(project.folder(REPETITIONS, Make::Everything).await).is_none() {
        return only_blocking(read(project, subject.key).await.after_review(&hashes, &now));
    }
    let resource = resource(&path);
    let mut next = Vec::new();
    let mut claim = Claim::new(project, &resource, Shape::File, Make::Everything);
    let outcome = under_claim!(claim, async {
        next = Shard::parse(io, project.read_json(&path).await?).after_review(&hashes, &now);
        claim.replace(&path, &body(subject, &next)).await
    });
    io.hide(outcome);
    if io.chance(SWEEP_PROBABILITY) {
        sweep(project).await;
    }
    only_blocking(next)
}

/// Removes the shards of files that have not been reviewed for a month.
pub async fn sweep(project: &Project<'_>) {
    project.io.hide_absent(try_sweep(project).await);
}

async fn try_sweep(project: &Project<'_>) -> Result<()> {
    let io = project.io;
    let folder = project.folder(REPETITIONS, Make::Nothing).await?;
    let mut shards = Vec::new();
    for entry in io.list(&folder).await? {
        if entry.name.ends_with(".json") && entry.kind != Kind::Folder {
            shards.push(path::join(&folder, &entry.name));
        }
    }
    let is_stale = |stat: Option<Stat>| stat.is_some_and(|stat| stat.modified_ms < io.now() as f64 - TTL_MS);
    for (shard, stat) in shards.iter().zip(io.lstat_each(&shards).await) {
        if is_stale(io.hide(stat).flatten()) {
            let resource = resource(shard);
            let mut claim = Claim::new(project, &resource, Shape::Folder, Make::BelowRoot);
            let outcome = under_claim!(claim, async {
                if is_stale(io.lstat(shard).await?) { claim.remove(shard).await } else { Ok(()) }
            });
            io.hide(outcome);
        }
    }
    Ok(())
}
