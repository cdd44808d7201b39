//! Acknowledged concerns: one file each, so that writers never meet, plus the legacy `acks.json`.

use super::Project;
use super::layout::{ACKS, LEGACY_ACKS, Make, STATE, ack_name};
use crate::claim::{Claim, Shape};
use crate::file::require_readable_size;
use crate::json::{self, Json, Object, Raw, ToJson};
use crate::staged::Staged;
use crate::{Result, path, time};

/// Only the legacy file is ever rewritten, so only it has a claim.
pub(super) const RESOURCE: &str = "acks";

/// Every acknowledgement by its hash. Of a repeated key the last counts, so a shard beats the legacy file.
pub async fn read(project: &Project<'_>) -> Vec<(Raw, Raw)> {
    let io = project.io;
    let mut acks = Vec::new();
    if let Some(Some(legacy)) = io.hide(project.read_json(&project.path(LEGACY_ACKS)).await) {
        acks.extend(
            Json::trusted(&legacy).members().0.iter().map(|(hash, ack)| (hash.to_raw(), ack.to_raw())),
        );
    }
    acks.extend(shards(project).await.into_iter().map(|(_, ack)| ack));
    acks
}

/// The path and the content of each sound shard.
async fn shards(project: &Project<'_>) -> Vec<(String, (Raw, Raw))> {
    let (io, folder) = (project.io, project.path(ACKS));
    let mut shards = Vec::new();
    for entry in io.hide_absent(io.list(&folder).await).unwrap_or_default() {
        let path = path::join(&folder, &entry.name);
        if entry.name.ends_with(".json")
            && let Some(Some(shard)) = io.hide(project.read_json(&path).await)
        {
            shards.extend(parse_shard(Json::trusted(&shard)).map(|ack| (path, ack)));
        }
    }
    shards
}

pub(crate) fn parse_shard(shard: Json<'_>) -> Option<(Raw, Raw)> {
    let shard = shard.members();
    let ack = Object::new().with("reason", &shard.get_string("reason")?).with("ts", &shard.get_string("ts")?);
    Some((shard.get_string("hash")?.to_raw(), ack.to_json()))
}

/// [`read`], as one object.
pub async fn read_object(project: &Project<'_>) -> Object {
    let mut object = Object::new();
    for (hash, ack) in read(project).await {
        object.push(&hash, &ack);
    }
    object
}

/// Stores an acknowledgement, flushed because a person decided it. `key` is `hash` as a string.
pub async fn add(
    project: &Project<'_>,
    key: &str,
    hash: Option<Json<'_>>,
    reason: Option<Json<'_>>,
) -> Result<()> {
    let io = project.io;
    let ack =
        Object::new().with_some("hash", hash).with_some("reason", reason).with("ts", &time::iso(io.now()));
    let body = indented(&ack);
    let target = path::join(&project.path(ACKS), &ack_name(key));
    require_readable_size(body.len() as u64, &target)?;
    let folder = project.folder(ACKS, Make::Everything).await?;
    project
        .stage(Make::Everything)
        .await?
        .fill(io, body.as_bytes(), true)
        .await?
        .replace(io, &target)
        .await?;
    io.flush_folder(&folder).await;
    Ok(())
}

fn indented(object: &Object) -> String {
    json::pretty(Json::trusted(&object.to_json().0), "  ") + "\n"
}

/// Withdraws an acknowledgement. `true` if there was one, in a shard or in the legacy file.
pub async fn remove(project: &Project<'_>, key: &str, hash: Json<'_>) -> Result<bool> {
    let io = project.io;
    // The legacy entry goes first: a crash in between must not bring an older reason back.
    let in_legacy = remove_from_legacy(project, hash).await?;
    let shard = path::join(&project.path(ACKS), &ack_name(key));
    let mut doomed = Vec::from_iter(io.lstat(&shard).await?.map(|_| shard));
    // A file manager or a sync tool may have made copies, which count whatever their names.
    for (path, (stored, _)) in shards(project).await {
        if Json::trusted(&stored.0).roughly_same(hash) && !doomed.contains(&path) {
            doomed.push(path);
        }
    }
    if doomed.is_empty() {
        return Ok(in_legacy);
    }
    let folder = project.folder(ACKS, Make::Nothing).await?;
    let mut removed = in_legacy;
    for path in doomed {
        removed |= io.unlink(&path).await?;
    }
    io.flush_folder(&folder).await;
    Ok(removed)
}

async fn remove_from_legacy(project: &Project<'_>, hash: Json<'_>) -> Result<bool> {
    let (io, target) = (project.io, project.path(LEGACY_ACKS));
    let mut claim = Claim::new(project, RESOURCE, Shape::Folder, Make::BelowRoot);
    loop {
        let Some(before) = project.read_json(&target).await? else { return Ok(false) };
        let members = Json::trusted(&before).members().0;
        if !members.iter().any(|(key, _)| key.roughly_same(hash)) {
            return Ok(false);
        }
        let mut rest = Object::new();
        members.iter().filter(|(key, _)| !key.roughly_same(hash)).for_each(|(key, ack)| rest.push(key, ack));

        // The flush is slow, so it comes before the claim, which then only checks that nothing has changed.
        let state = project.folder(STATE, Make::Nothing).await?;
        let old = io.stat(&target).await?;
        let draft = project.stage(Make::BelowRoot).await?;
        if let Some(old) = old {
            io.hide(draft.file.take_after(io, &old).await);
        }
        let Staged { path: staged, .. } = draft.fill(io, indented(&rest).as_bytes(), true).await?;
        let outcome = async {
            claim.enter().await?;
            let unchanged = project.read_json(&target).await?.as_ref() == Some(&before);
            if unchanged {
                claim.replace_with_file(&target, &staged).await?;
            }
            Result::Ok(unchanged)
        };
        let outcome = outcome.await;
        let start_over = claim.leave(outcome.as_ref().err()).await;
        io.hide(io.unlink(&staged).await);
        if !start_over && outcome? {
            io.flush_folder(&state).await;
            return Ok(true);
        }
    }
}
