//! How many reviews in a row have raised each concern, in one file (a *shard*) for each reviewed file.

use serde::Serialize;
use ts_rs::TS;

use super::layout::{Make, Project, REPETITIONS, repetitions_name};
use super::transaction::{Shape, Transaction, transact};
use crate::format::{JsNumber, Json, JsonBuf, Map, hash, json, time};
use crate::sys::{Io, Kind, Result, Stat, path};

/// The `v` of a shard.
pub const SCHEMA_VERSION: u32 = 2;
/// A concern blocks once this many reviews in a row have raised it.
pub const BLOCKING_THRESHOLD: u32 = 3;
/// How long a shard lasts after its last review.
pub const TTL_MS: u64 = 30 * 86_400_000;
const SWEEP_PROBABILITY: f64 = 0.05;

/// A reviewed file, as the caller named it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// Its name as a string, which names the shard.
    pub key: &'a str,
    /// The caller's own value, which is stored in the shard.
    pub file: Option<Json<'a>>,
}

/// How many reviews in a row have raised one concern.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Repetition {
    hash: JsonBuf,
    count: JsNumber,
    first_seen_at: JsonBuf,
    last_seen_at: JsonBuf,
}

#[derive(Serialize)]
struct Shard<'a, Entries> {
    v: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Json<'a>>,
    entries: Entries,
}

/// The entries of a shard, if it has this version's shape.
pub fn entries_of(shard: Json<'_>) -> Option<Vec<Json<'_>>> {
    let shard = shard.members();
    let current = shard.get_number("v") == Some(SCHEMA_VERSION.into());
    shard.get("entries").filter(|entries| current && entries.is_array()).map(Json::items)
}

fn parse(io: &Io, shard: Option<JsonBuf>) -> Map<Repetition> {
    let mut repetitions = Map::default();
    for entry in shard.as_ref().and_then(|shard| entries_of(shard.as_json())).unwrap_or_default() {
        let entry = entry.members();
        let date = |key| entry.get(key).filter(|date| !date.is_null()).map_or_else(|| now(io), Json::to_buf);
        if let (Some(hash), Some(count)) = (entry.get_string("hash"), entry.get_number("count"))
            && count > 0.0
        {
            let (count, first_seen_at, last_seen_at) =
                (JsNumber(count), date("firstSeenAt"), date("lastSeenAt"));
            repetitions.insert(hash, Repetition { hash: hash.to_buf(), count, first_seen_at, last_seen_at });
        }
    }
    repetitions
}

fn now(io: &Io) -> JsonBuf {
    json::to_json(&time::iso(io.now()))
}

/// The repetitions after one more review, which raised `hashes`. A concern that it did not raise is fixed.
fn after_review(before: &Map<Repetition>, hashes: &[Json<'_>], now: &JsonBuf) -> Vec<Repetition> {
    let (mut raised, mut next) = (Map::default(), Vec::new());
    hashes.iter().filter(|hash| hash.is_string()).for_each(|&hash| raised.insert(hash, ()));
    for (_, old) in before.iter().filter(|&(hash, _)| raised.get(hash).is_some()) {
        next.push(Repetition {
            count: JsNumber(old.count.0 + 1.0),
            last_seen_at: now.clone(),
            ..old.clone()
        });
    }
    for hash in hashes.iter().filter(|&&hash| before.get(hash).is_none()).map(|hash| hash.to_buf()) {
        next.push(Repetition {
            hash,
            count: JsNumber(1.0),
            first_seen_at: now.clone(),
            last_seen_at: now.clone(),
        });
    }
    next
}

fn shard_path(project: &Project<'_>, key: &str) -> String {
    path::join(&project.path(REPETITIONS), &repetitions_name(key))
}

/// The name of the resource that transactions on one shard lock.
pub fn resource(shard_path: &str) -> String {
    format!("repetitions-{}", hash::short_hex(path::name(shard_path).as_bytes()))
}

fn body(subject: Subject<'_>, entries: impl Serialize) -> JsonBuf {
    json::to_json(&Shard { v: SCHEMA_VERSION, file: subject.file, entries })
}

async fn read(project: &Project<'_>, key: &str) -> Map<Repetition> {
    parse(project.io, json::read_or_log(project.io, &shard_path(project, key)).await)
}

/// A file's repetitions. A missing, damaged or unreadable shard has none.
pub async fn load(project: &Project<'_>, key: &str) -> Vec<Repetition> {
    read(project, key).await.iter().map(|(_, repetition)| repetition.clone()).collect()
}

/// Those of `hashes` that have been raised often enough to block. It counts nothing.
pub async fn blocking(project: &Project<'_>, key: &str, hashes: Json<'_>) -> Vec<Repetition> {
    let shard = read(project, key).await;
    only_blocking(hashes.items().into_iter().filter_map(|hash| shard.get(hash).cloned()).collect())
}

fn only_blocking(mut repetitions: Vec<Repetition>) -> Vec<Repetition> {
    repetitions.retain(|repetition| repetition.count.0 >= BLOCKING_THRESHOLD.into());
    repetitions
}

/// Replaces a file's repetitions with the caller's `entries`.
pub async fn save(project: &Project<'_>, subject: Subject<'_>, entries: Json<'_>) {
    if project.io.log_err(project.folder(REPETITIONS, Make::Everything).await).is_some() {
        let (path, body) = (shard_path(project, subject.key), body(subject, entries));
        let resource = resource(&path);
        let mut tx = Transaction::new(project, &resource, Shape::File, Make::Everything);
        let outcome = transact!(tx, tx.replace(&path, body.text().as_bytes()));
        project.io.log_err(outcome);
    }
}

/// Counts one live review, which raised `hashes` (all different), and gives the concerns that now block.
pub async fn update(project: &Project<'_>, subject: Subject<'_>, hashes: Json<'_>) -> Vec<Repetition> {
    let (io, path, hashes) = (project.io, shard_path(project, subject.key), hashes.items());
    let now = now(io);
    if io.log_err(project.folder(REPETITIONS, Make::Everything).await).is_none() {
        return only_blocking(after_review(&read(project, subject.key).await, &hashes, &now));
    }
    let resource = resource(&path);
    let mut next = Vec::new();
    let mut tx = Transaction::new(project, &resource, Shape::File, Make::Everything);
    let outcome = transact!(tx, async {
        next = after_review(&parse(io, json::read(io, &path).await?), &hashes, &now);
        tx.replace(&path, body(subject, &next).text().as_bytes()).await
    });
    io.log_err(outcome);
    if io.chance(SWEEP_PROBABILITY) {
        sweep(project).await;
    }
    only_blocking(next)
}

/// Removes the shards of files that have not been reviewed for a month.
pub async fn sweep(project: &Project<'_>) {
    project.io.log_unless_absent(try_sweep(project).await);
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
    let is_stale =
        |stat: Option<Stat>| stat.is_some_and(|stat| stat.modified_ms < io.now() as f64 - TTL_MS as f64);
    for (shard, stat) in shards.iter().zip(io.lstat_each(&shards).await) {
        if is_stale(io.log_err(stat).flatten()) {
            let resource = resource(shard);
            let mut tx = Transaction::new(project, &resource, Shape::Folder, Make::BelowRoot);
            let outcome = transact!(tx, async {
                if is_stale(io.lstat(shard).await?) { tx.remove(shard).await } else { Ok(()) }
            });
            io.log_err(outcome);
        }
    }
    Ok(())
}
