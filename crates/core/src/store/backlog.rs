//! Choosing the scopes that a sweep looks at, at a cost that does not grow with their number.
//!
//! A store with few scopes is listed every time. A large one is listed once, into the file `unswept`, and
//! each sweep takes some names off the end of that file until none is left. The file needs no lock: a race
//! or a kill only makes a scope come up twice, or wait for the next listing.

use super::layout;
use crate::sys::{Access, Io, Kind, Result, if_present, path};

const FILE_NAME: &str = "unswept";
const SCOPES_PER_SWEEP: usize = 8;
/// Up to this many scopes, a listing costs less than the file would.
const FEW_SCOPES: usize = 128;
/// Room for a sweep's names, each of which is under 128 bytes.
const TAIL_BYTES: u64 = 128 * (SCOPES_PER_SWEEP as u64 + 1);

/// The names of the next scopes to sweep in the folder `scopes`.
pub(super) async fn next(io: &Io, scopes: &str) -> Result<Vec<String>> {
    let backlog = path::join(scopes, FILE_NAME);
    if let Some(names) = io.log_err(take(io, scopes, &backlog).await).flatten() {
        return Ok(names);
    }
    let all = list(io, scopes).await?;
    if all.len() > FEW_SCOPES {
        io.log_err(write(io, &backlog, &all.join("\n")).await);
    }
    Ok(some_of(io, all, SCOPES_PER_SWEEP))
}

/// The names of all scopes in the folder `scopes`.
pub(super) async fn list(io: &Io, scopes: &str) -> Result<Vec<String>> {
    let entries = if_present(io.list(scopes).await)?.unwrap_or_default().into_iter();
    let folders = entries.filter(|entry| entry.kind == Kind::Folder && layout::is_scope(&entry.name));
    Ok(folders.map(|entry| entry.name).collect())
}

/// `count` neighbours from a random place, so that every item gets its turn.
pub(super) fn some_of<T>(io: &Io, mut all: Vec<T>, count: usize) -> Vec<T> {
    let start = io.random() as usize % all.len().max(1);
    all.rotate_left(start);
    all.truncate(count);
    all
}

async fn write(io: &Io, backlog: &str, text: &str) -> Result<()> {
    io.open(backlog, Access::Create, 0o600).await?.write_all(io, text.as_bytes()).await.map(drop)
}

/// Cuts the last names off the backlog, or gives `None` if there is no such file.
async fn take(io: &Io, scopes: &str, backlog: &str) -> Result<Option<Vec<String>>> {
    let Some(stat) = io.lstat(backlog).await?.filter(|stat| stat.kind == Kind::File) else { return Ok(None) };
    let start = stat.size.saturating_sub(TAIL_BYTES);
    let tail =
        io.open(backlog, Access::Read, 0).await?.read_at(io, start, (stat.size - start) as usize).await?;
    let lines: Vec<&[u8]> = tail.rsplit(|&byte| byte == b'\n').take(SCOPES_PER_SWEEP).collect();
    match stat.size.saturating_sub(lines.iter().map(|line| line.len() as u64 + 1).sum()) {
        0 => drop(io.unlink(backlog).await?),
        left => io.open(backlog, Access::Overwrite, 0).await?.truncate(io, left).await?,
    }
    let mut names = Vec::new();
    for name in
        lines.into_iter().filter_map(|line| str::from_utf8(line).ok()).filter(|name| layout::is_scope(name))
    {
        // It may have become a link since it was listed, and nothing is deleted through one.
        if io.lstat(&path::join(scopes, name)).await?.is_some_and(|stat| stat.kind == Kind::Folder) {
            names.push(name.to_owned());
        }
    }
    Ok(Some(names))
}
