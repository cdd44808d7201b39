//! Acknowledged concerns: one file each (a *shard*), so that writers need no lock, plus the legacy `acks.json`.

use serde::Serialize;

use super::layout::{ACKS, LEGACY_ACKS, Make, Project, STATE, ack_name};
use super::transaction::{Shape, Transaction};
use crate::format::{Json, JsonBuf, Map, json, time};
use crate::owner::{Content, TempFile, temp};
use crate::sys::{Code, Durability, Result, failed_with, path, require_readable_size};

/// Only the legacy file is ever rewritten, so only it needs a transaction.
pub const RESOURCE: &str = "acks";

/// An acknowledgement's own file.
#[derive(Serialize)]
struct Shard<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<Json<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Json<'a>>,
    ts: Json<'a>,
}

/// The hash and the acknowledgement in a shard, if it is valid.
pub fn parse_shard(shard: Json<'_>) -> Option<(Json<'_>, JsonBuf)> {
    let shard = shard.members();
    let ack = Shard { hash: None, reason: Some(shard.get_string("reason")?), ts: shard.get_string("ts")? };
    Some((shard.get_string("hash")?, json::to_json(&ack)))
}

/// Every acknowledgement by its hash. A shard beats the legacy file.
pub async fn read(project: &Project<'_>) -> Map<JsonBuf> {
    let mut acks = Map::default();
    if let Some(legacy) = json::read_or_log(project.io, &project.path(LEGACY_ACKS)).await {
        legacy.as_json().members().0.into_iter().for_each(|(hash, ack)| acks.insert(hash, ack.to_buf()));
    }
    for (_, shard) in shards(project).await {
        parse_shard(shard.as_json()).into_iter().for_each(|(hash, ack)| acks.insert(hash, ack));
    }
    acks
}

/// The path and the content of each shard that parses.
async fn shards(project: &Project<'_>) -> Vec<(String, JsonBuf)> {
    let (io, folder) = (project.io, project.path(ACKS));
    let mut shards = Vec::new();
    for entry in io.log_unless_absent(io.list(&folder).await).unwrap_or_default() {
        let path = path::join(&folder, &entry.name);
        if entry.name.ends_with(".json") {
            shards.extend(json::read_or_log(io, &path).await.map(|shard| (path, shard)));
        }
    }
    shards
}

/// Stores an acknowledgement, flushed because a person decided it. `key` is `hash` as a string.
pub async fn add(
    project: &Project<'_>,
    key: &str,
    hash: Option<Json<'_>>,
    reason: Option<Json<'_>>,
) -> Result<()> {
    let io = project.io;
    let now = json::to_json(&time::iso(io.now()));
    let body = indented(&json::to_json(&Shard { hash, reason, ts: now.as_json() }));
    let target = path::join(&project.path(ACKS), &ack_name(key));
    require_readable_size(body.len() as u64, &target)?;
    project.folder(ACKS, Make::Everything).await?;
    let temp = project.temp_file(Make::Everything).await?;
    temp.fill(io, Content::Bytes(&body), Durability::Flushed)
        .await?
        .persist(io, &target, Durability::Flushed)
        .await?;
    project.flush(ACKS).await;
    Ok(())
}

fn indented(value: &JsonBuf) -> Vec<u8> {
    (json::pretty(value.as_json(), "  ") + "\n").into_bytes()
}

/// Withdraws an acknowledgement. `true` if there was one, in a shard or in the legacy file.
pub async fn remove(project: &Project<'_>, key: &str, hash: Json<'_>) -> Result<bool> {
    let io = project.io;
    // The legacy entry goes first: a crash in between must not bring an older reason back.
    let in_legacy = remove_from_legacy(project, hash).await?;
    let shard = path::join(&project.path(ACKS), &ack_name(key));
    let mut to_remove = Vec::from_iter(io.lstat(&shard).await?.map(|_| shard));
    // A file manager or a sync tool may have made copies, which count whatever their names.
    for (path, shard) in shards(project).await {
        let is_copy = parse_shard(shard.as_json()).is_some_and(|(stored, _)| stored.same_scalar(hash));
        if is_copy && !to_remove.contains(&path) {
            to_remove.push(path);
        }
    }
    if to_remove.is_empty() {
        return Ok(in_legacy);
    }
    let folder = project.folder(ACKS, Make::Nothing).await?;
    let mut removed = in_legacy;
    for path in to_remove {
        removed |= io.unlink(&path).await?;
    }
    io.flush_folder(&folder).await;
    Ok(removed)
}

async fn remove_from_legacy(project: &Project<'_>, hash: Json<'_>) -> Result<bool> {
    let (io, target) = (project.io, project.path(LEGACY_ACKS));
    let mut tx = Transaction::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    loop {
        let Some(before) = json::read(io, &target).await? else { return Ok(false) };
        let members = before.as_json().members().0;
        if !members.iter().any(|(key, _)| key.same_scalar(hash)) {
            return Ok(false);
        }
        let rest = indented(&json::object(members.into_iter().filter(|(key, _)| !key.same_scalar(hash))));

        // The flush is slow, so it comes before the transaction, which only checks that nothing has changed.
        let state = project.folder(STATE, Make::Nothing).await?;
        let old = io.stat(&target).await?;
        let draft = project.temp_file(Make::BelowRoot).await?;
        if let Some(old) = old {
            io.log_err(draft.file.copy_permissions(io, &target, &old).await);
        }
        let TempFile { path: staged, .. } =
            draft.fill(io, Content::Bytes(&rest), Durability::Flushed).await?;
        let outcome = async {
            tx.enter().await?;
            let unchanged = json::read(io, &target).await?.as_ref() == Some(&before);
            if unchanged {
                let mut replaced = tx.replace_with_file(&target, &staged).await;
                if failed_with(&replaced, Code::CrossDevice) {
                    tx.require_entry().await?;
                    replaced = temp::rename(io, &staged, &target, Durability::Flushed).await;
                }
                replaced?;
            }
            Result::Ok(unchanged)
        };
        let outcome = outcome.await;
        let start_over = tx.leave(outcome.as_ref().err()).await;
        io.log_err(io.unlink(&staged).await);
        if !start_over && outcome? {
            io.flush_folder(&state).await;
            return Ok(true);
        }
    }
}
