//! A capped trail of what went wrong, one file for each session.
//!
//! The caller's folder may hold other people's `*.jsonl`, such as an agent's transcripts. So each file that we
//! create gets an empty *marker* beside it, and only a file with a marker is ever trimmed or removed.

use std::collections::HashSet;

use serde::Serialize;

use super::append::{AppendOptions, append_line};
use super::sweep::by_age;
use crate::format::{json, text};
use crate::lock;
use crate::sys::{Access, Code, Durability, Error, Io, Kind, Result, failed_with, path};

const SUFFIX: &str = ".jsonl";
/// No session's own file ends like this, since a `+` in an id is replaced.
const OVERFLOW_SUFFIX: &str = "+.jsonl";
const MARKER_SUFFIX: &str = ".diagnostic";
const MAX_ID_CHARS: usize = 96;
const MAX_FILES: usize = 200;
const MAX_AGE_MS: f64 = 7.0 * 86_400_000.0;
const SWEEP_PROBABILITY: f64 = 1.0 / 16.0;

/// The file of a session. Whatever its id holds, this is a plain name in `folder`.
pub fn file_path(folder: &str, session_id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-') { c } else { '_' };
    let name: String = session_id.chars().take(MAX_ID_CHARS).map(safe).collect();
    path::join(folder, &[if name.is_empty() { "unknown" } else { &name }, SUFFIX].concat())
}

/// Appends one line of JSON to `file`, which is [`file_path`]'s. It never fails.
pub async fn record(io: &Io, file: &str, json: &str, max_bytes: u64, lock: &lock::Options) {
    let line = if json.len() as u64 >= max_bytes { &abridged(json, max_bytes) } else { json };
    io.log_err(append(io, file, line, max_bytes, lock).await);
    if io.chance(SWEEP_PROBABILITY) {
        io.log_err(sweep(io, folder_of(file)).await);
    }
}

/// A file that is not ours takes lines only while they fit under the cap. Later ones go to a file beside it.
async fn append(io: &Io, file: &str, line: &str, max_bytes: u64, lock: &lock::Options) -> Result<()> {
    let overflow = [file.strip_suffix(SUFFIX).unwrap_or(file), OVERFLOW_SUFFIX].concat();
    for file in [file, &overflow] {
        let size = create(io, file).await?;
        let is_ours = io.lstat(&marker_of(file)).await?.is_some();
        if is_ours || size + (line.len() as u64) < max_bytes {
            let options =
                AppendOptions { max_bytes: is_ours.then_some(max_bytes), mode: None, fail_open: true };
            return append_line(io, file, line, options, lock).await;
        }
    }
    Err(Error::new(Code::TooLarge, "past its cap, and not ours to trim").at(&overflow))
}

/// Creates `file` and its marker, unless `file` is there. Gives its size.
async fn create(io: &Io, file: &str) -> Result<u64> {
    if let Some(stat) = io.lstat(file).await? {
        return Ok(stat.size);
    }
    io.create_dir_all(folder_of(file), 0o777, Durability::Cached).await?;
    // The marker comes second, so that there is never one for a file that someone else created first.
    for path in [file, &marker_of(file)] {
        let created = io.open(path, Access::Create, 0o666).await;
        if failed_with(&created, Code::Exists) {
            break;
        }
        created?;
    }
    Ok(0)
}

fn folder_of(file: &str) -> &str {
    path::parent(file).unwrap_or(file)
}

fn marker_of(file: &str) -> String {
    path::join(folder_of(file), &[".", path::name(file), MARKER_SUFFIX].concat())
}

/// Removes our files that are too old or too many, and the markers of those that someone else has removed.
async fn sweep(io: &Io, folder: &str) -> Result<()> {
    let entries = io.list(folder).await?;
    let marked = entries.iter().filter_map(|entry| entry.name.strip_prefix('.')?.strip_suffix(MARKER_SUFFIX));
    let regular: HashSet<_> =
        entries.iter().filter(|entry| entry.kind == Kind::File).map(|entry| &*entry.name).collect();
    let mut ours = Vec::new();
    for name in marked.filter(|name| name.ends_with(SUFFIX)) {
        let file = path::join(folder, name);
        if regular.contains(name) {
            ours.push(file);
        } else if io.lstat(&file).await?.is_none() {
            io.unlink(&marker_of(&file)).await?;
        }
    }
    for (rank, (modified_ms, file)) in by_age(io, &ours).await.into_iter().rev().enumerate() {
        // Of several sweeps at once, only the one that removed the marker removes the file.
        let is_due = rank >= MAX_FILES || io.now() as f64 - modified_ms > MAX_AGE_MS;
        if is_due && io.log_err(io.unlink(&marker_of(file)).await) == Some(true) {
            io.log_err(io.unlink(file).await);
        }
    }
    Ok(())
}

/// Stands for a diagnostic that alone would break the cap. Quoting at most doubles JSON text.
fn abridged(whole: &str, max_bytes: u64) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Abridged<'a> {
        truncated_bytes: usize,
        start: &'a str,
    }
    let start = text::head(whole, (max_bytes / 4).saturating_sub(32) as usize);
    json::to_json(&Abridged { truncated_bytes: whole.len(), start }).into()
}
