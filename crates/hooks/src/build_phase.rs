//! The phase that a running build has recorded.

use codex_pair_core::format::{Json, JsonBuf, json, text};
use codex_pair_core::sys::{Io, Kind, Result, path};
use serde::Serialize;
use ts_rs::TS;

use crate::date;

const STAGED: &str = "test_files_staged";

/// The record's path. Like git, it resolves the symbolic links in `project` before it looks for the work tree.
pub async fn file_path(io: &Io, project: &str) -> String {
    let real = io.real_path(project).await;
    let mut top = Some(&*real);
    while let Some(folder) = top
        && io.log_err(io.stat(&path::join(folder, ".git")).await).flatten().is_none()
    {
        top = path::parent(folder);
    }
    path::below(top.unwrap_or(project), &[".claude", "memory", "build-phase.json"])
}

/// A record, or the reason why it is unusable. Both are absent for a missing or stale record.
#[derive(Serialize, TS)]
pub struct BuildPhase {
    state: Option<JsonBuf>,
    error: Option<String>,
}

/// The record at `path`. One written before `stale_before_ms` counts as none.
pub async fn read(io: &Io, path: &str, stale_before_ms: f64) -> BuildPhase {
    match try_read(io, path, stale_before_ms).await {
        Ok(state) => BuildPhase { state, error: None },
        Err(error) => BuildPhase { state: None, error: Some(error) },
    }
}

async fn try_read(io: &Io, path: &str, stale_before_ms: f64) -> Result<Option<JsonBuf>, String> {
    let text = read_if_file(io, path).await.map_err(|why| format!("unreadable build-phase state: {why}"))?;
    let Some(text) = text else { return Ok(None) };
    io.log_err(Json::parse(&text).map_err(|error| error.at(path)))
        .ok_or("invalid JSON")
        .and_then(|record| fresh_state(record, stale_before_ms))
        .map_err(|why| format!("malformed build-phase state: {why}"))
}

async fn read_if_file(io: &Io, path: &str) -> Result<Option<String>> {
    match io.stat(path).await? {
        Some(stat) if stat.kind == Kind::File => text::read(io, path).await,
        _ => Ok(None),
    }
}

fn fresh_state(record: Json<'_>, stale_before_ms: f64) -> Result<Option<JsonBuf>, &'static str> {
    if !record.is_object() {
        return Err("not an object");
    }
    let is_name = |value: &Json<'_>| value.is_string() && !value.is("");
    let members = record.members();
    members.get("phase").filter(is_name).ok_or("missing phase")?;
    let written_at = members.get("written_at").and_then(|at| date::parse_iso(at.string()?.trim()));
    if written_at.ok_or("missing/unparseable written_at")? < stale_before_ms {
        return Ok(None);
    }
    let mut staged = match members.get(STAGED) {
        Some(list) if !list.is_array() => return Err("test_files_staged not a list"),
        list => list.map(Json::items).unwrap_or_default(),
    };
    staged.retain(is_name);
    // A repeated key keeps its first place and takes its last value.
    let (key, staged) = (json::to_json(STAGED), json::to_json(&staged));
    Ok(Some(json::object(members.0.into_iter().chain([(key.as_json(), staged.as_json())]))))
}
