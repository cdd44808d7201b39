//! The phase that a running build has recorded.

use codex_pair_core::host::Kind;
use codex_pair_core::json::{Json, Object};
use codex_pair_core::{Io, Result, path};

use crate::date;

const STAGED: &str = "test_files_staged";

/// Where the record lies. `real` is `project` without symbolic links, which is where git starts to look.
pub async fn file_path(io: &Io, project: &str, real: &str) -> String {
    let mut top = Some(real);
    while let Some(folder) = top
        && io.hide(io.stat(&path::join(folder, ".git")).await).flatten().is_none()
    {
        top = path::parent(folder);
    }
    path::below(top.unwrap_or(project), &[".claude", "memory", "build-phase.json"])
}

/// The record at `path`, or why it is of no use. One written before `stale_before_ms` counts as none.
pub async fn read(io: &Io, path: &str, stale_before_ms: f64) -> Result<Option<Object>, String> {
    let text = read_if_file(io, path).await.map_err(|why| format!("unreadable build-phase state: {why}"))?;
    let Some(text) = text else { return Ok(None) };
    io.hide(Json::parse(&text).map_err(|error| error.at(path)))
        .ok_or("invalid JSON")
        .and_then(|record| fresh_state(record, stale_before_ms))
        .map_err(|why| format!("malformed build-phase state: {why}"))
}

async fn read_if_file(io: &Io, path: &str) -> Result<Option<String>> {
    match io.stat(path).await? {
        Some(stat) if stat.kind == Kind::File => io.read_text(path).await,
        _ => Ok(None),
    }
}

fn fresh_state(record: Json<'_>, stale_before_ms: f64) -> Result<Option<Object>, &'static str> {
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
    let mut state = Object::new();
    members.0.iter().for_each(|(key, value)| state.push(key, value));
    // A repeated key keeps its first place and takes its last value.
    Ok(Some(state.with(STAGED, &staged)))
}
