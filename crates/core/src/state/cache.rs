//! Reviews by the hash of what was reviewed. An entry is replaced whole, so it needs no lock.

use super::layout::{CACHE, Make, Project, cache_names};
use crate::format::{Json, JsonBuf, json};
use crate::fs;
use crate::owner::{Content, Tag, TempFile, orphans};
use crate::sys::{Code, Durability, Kind, Result, failed_with, if_present, path};

/// How long an entry lasts.
pub const TTL_MS: u64 = 600_000;
/// How many entries stay.
pub const MAX_ENTRIES: usize = 50;

/// The concerns stored under `key`, unless they are old or damaged.
pub async fn get(project: &Project<'_>, key: &str) -> Option<JsonBuf> {
    let io = project.io;
    let [prefix, name] = cache_names(key);
    let path = project.path(&[CACHE[0], &prefix, &name]);
    let (file, stat) = io.log_err(io.open_to_read(&path).await)??;
    if io.now() as f64 - stat.modified_ms > TTL_MS as f64 {
        return None;
    }
    let concerns = file.read_all(io, &stat).await.and_then(|bytes| json::parse_file(&bytes, &path));
    io.log_err(concerns).filter(|concerns| has_concerns(concerns.as_json()))
}

/// Whether `entry` has the shape of a review.
pub fn has_concerns(entry: Json<'_>) -> bool {
    let entry = entry.members();
    ["high", "med", "low"].iter().all(|severity| entry.get(severity).is_some_and(Json::is_array))
}

/// Stores `concerns` under `key`, then evicts the oldest entries.
pub async fn set(project: &Project<'_>, key: &str, concerns: Json<'_>) {
    let mut outcome = store(project, key, concerns).await;
    // Another process's eviction may remove the folder while it is still empty.
    for _ in 0..3 {
        if failed_with(&outcome, Code::NotFound) {
            outcome = store(project, key, concerns).await;
        }
    }
    project.io.log_err(outcome);
    evict(project).await;
}

async fn store(project: &Project<'_>, key: &str, concerns: Json<'_>) -> Result<()> {
    let [prefix, name] = cache_names(key);
    let folder = project.folder(&[CACHE[0], &prefix], Make::Everything).await?;
    let io = project.io;
    let (temp, content) =
        (TempFile::create(io, &folder, 0o666).await?, Content::Bytes(concerns.text().as_bytes()));
    temp.fill(io, content, Durability::Cached)
        .await?
        .persist(io, &path::join(&folder, &name), Durability::Cached)
        .await
}

/// Removes all but the newest entries, and the temporary files of killed writers.
pub async fn evict(project: &Project<'_>) {
    project.io.log_err(try_evict(project).await);
}

async fn try_evict(project: &Project<'_>) -> Result<()> {
    let io = project.io;
    let Scan { entries, empty_folders } = scan(project).await?;
    if entries.len() > MAX_ENTRIES {
        for (_, old) in fs::by_age(io, &entries).await.into_iter().rev().skip(MAX_ENTRIES) {
            io.log_err(io.unlink(old).await);
        }
    }
    // There can be 256 of these, and each would cost every later eviction a listing.
    for folder in empty_folders {
        io.remove_dir_if_empty(&folder).await;
    }
    Ok(())
}

#[derive(Default)]
struct Scan {
    entries: Vec<String>,
    empty_folders: Vec<String>,
}

async fn scan(project: &Project<'_>) -> Result<Scan> {
    let io = project.io;
    let mut scan = Scan::default();
    let Some(root) = if_present(project.folder(CACHE, Make::Nothing).await)? else { return Ok(scan) };
    let folders = prefix_folders(project, &root).await?;
    for (folder, listing) in folders.iter().zip(io.list_each(&folders).await) {
        let Some(listing) = io.log_unless_absent(listing) else { continue };
        if listing.is_empty() {
            scan.empty_folders.push(folder.clone());
        }
        for entry in listing {
            if Tag::of(&entry).is_some() {
                orphans::clear_if_orphan(io, folder, &entry).await;
            } else if entry.kind != Kind::Folder {
                scan.entries.push(path::join(folder, &entry.name));
            }
        }
    }
    Ok(scan)
}

async fn prefix_folders(project: &Project<'_>, root: &str) -> Result<Vec<String>> {
    let entries = project.io.list(root).await?;
    Ok(entries
        .iter()
        .filter(|entry| entry.kind == Kind::Folder)
        .map(|entry| path::join(root, &entry.name))
        .collect())
}

/// How many entries there are, fresh or not. It only reads.
pub(super) async fn count(project: &Project<'_>) -> usize {
    let io = project.io;
    let folders =
        io.log_unless_absent(prefix_folders(project, &project.path(CACHE)).await).unwrap_or_default();
    let mut count = 0;
    for listing in io.list_each(&folders).await {
        count += io
            .log_unless_absent(listing)
            .unwrap_or_default()
            .iter()
            .filter(|entry| entry.name.ends_with(".json"))
            .count();
    }
    count
}
