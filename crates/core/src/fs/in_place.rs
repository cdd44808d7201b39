//! Writing a file that cannot be replaced. It is not atomic, but better than no write at all.

use super::snapshot::Snapshot;
use crate::sys::{Access, Code, Durability, Error, File, Io, Result, failed_with};

/// Whether the rename of `source` failed because `target` is a mount point, or no rename works in its folder.
pub(super) async fn is_only_way(io: &Io, source: &str, target: &str, error: &Error) -> bool {
    match error.code() {
        Code::CrossDevice => true,
        // On Windows it means a virus scanner.
        Code::Busy if !io.is_windows() => is_mount_point(io, target, &format!("{source}0")).await,
        _ => false,
    }
}

/// A bind mount has the device number of its source, but no hard link leads out of one.
async fn is_mount_point(io: &Io, path: &str, spare_name: &str) -> bool {
    let linked = io.link(path, spare_name).await;
    if linked.is_ok() {
        io.log_err(io.unlink(spare_name).await);
    }
    failed_with(&linked, Code::CrossDevice)
}

/// Gives `target` the content of `source`. A failure puts the old content back.
pub(super) async fn write(
    io: &Io,
    source: &str,
    target: &str,
    expected: Option<&Snapshot>,
    mode: Option<u32>,
    durability: Durability,
) -> Result<()> {
    io.log(
        &Error::new(
            Code::Unsupported,
            "it cannot be replaced, so it is written in place, which is not atomic",
        )
        .at(target),
    );
    let new = read(io, source).await?.ok_or(Code::NotFound)?;
    let old = read(io, target).await?;
    // Another program may have saved the file since the check that came before the failed rename.
    if expected.is_some_and(|expected| old.as_deref().unwrap_or_default() != expected.bytes()) {
        return Err(Code::Changed.into());
    }
    let access = if old.is_some() { Access::Overwrite } else { Access::Create };
    let file = io.open(target, access, mode.unwrap_or(0o666)).await?;
    // Setting even its own mode makes `File` restore the setuid and setgid bits that a write clears.
    file.try_set_mode(io, mode.unwrap_or(file.stat(io).await?.mode)).await?;
    let outcome = overwrite(io, &file, &new, durability).await;
    match old {
        _ if outcome.is_ok() => {}
        Some(old) => {
            io.log_err(overwrite(io, &io.open(target, Access::Overwrite, 0).await?, &old, durability).await);
        }
        None => _ = io.log_err(io.unlink(target).await),
    }
    outcome
}

async fn read(io: &Io, path: &str) -> Result<Option<Vec<u8>>> {
    let Some((file, stat)) = io.open_to_read(path).await? else { return Ok(None) };
    file.read_at(io, 0, stat.size as usize).await.map(Some)
}

async fn overwrite(io: &Io, file: &File, bytes: &[u8], durability: Durability) -> Result<()> {
    file.write_all(io, bytes).await?;
    file.truncate(io, bytes.len() as u64).await?;
    if durability == Durability::Flushed { file.flush(io).await } else { Ok(()) }
}
