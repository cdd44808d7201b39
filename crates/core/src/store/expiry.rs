//! Removing expired keys and the scopes that they leave empty, a few at a time.
//!
//! A key goes by the lifetime that its own writer gave it, since the scopes of one store differ in that.

use super::head::{Header, has_lasted};
use super::layout;
use super::slot::Slot;
use crate::sys::{Code, Io, Result, if_present, path};

/// How long a session's key lasts by default, and any file whose header is damaged.
pub(super) const WEEK_MS: f64 = 7.0 * 86_400_000.0;
/// The share of writes that sweep, besides each that makes a scope.
pub(super) const CHANCE: f64 = 1.0 / 16.0;

// Enough to look at keys and scopes faster than writes can add them.
const OWN_KEYS: usize = 48;
const OTHER_SCOPES: usize = 8;
const KEYS_OF_EACH: usize = 16;

/// Sweeps some of the scope at `own`, and some of its neighbours in `scopes`.
pub(super) async fn sweep(io: &Io, scopes: &str, own: &str) {
    io.log_err(sweep_scope(io, own, OWN_KEYS).await);
    let mut others = io.log_unless_absent(io.list(scopes).await).unwrap_or_default();
    others.retain(|entry| layout::is_scope(entry) && entry.name != path::name(own));
    for other in some_of(io, others, OTHER_SCOPES) {
        io.log_err(sweep_scope(io, &path::join(scopes, &other.name), KEYS_OF_EACH).await);
    }
}

/// Hooks keep no place between runs, so each starts anywhere.
fn some_of<T>(io: &Io, mut all: Vec<T>, count: usize) -> Vec<T> {
    let start = io.random() as usize % all.len().max(1);
    all.rotate_left(start);
    all.truncate(count);
    all
}

async fn sweep_scope(io: &Io, scope: &str, max_keys: usize) -> Result<()> {
    let Some(entries) = if_present(io.list(scope).await)? else { return Ok(()) };
    let mut may_be_empty = true;
    for key in some_of(io, layout::keys(&entries), max_keys) {
        may_be_empty &= io.log_err(remove_if_spent(io, &Slot::new(io, scope, key)).await) == Some(true);
    }
    if may_be_empty {
        io.remove_dir_if_empty(scope).await;
    }
    Ok(())
}

async fn remove_if_spent(io: &Io, slot: &Slot<'_>) -> Result<bool> {
    if !is_spent(io, slot).await? {
        return Ok(false);
    }
    let guard = match slot.lock(0).await {
        Err(error) if matches!(error.code(), Code::LockTimeout | Code::Deadlock) => return Ok(false),
        guard => guard?,
    };
    let outcome = match is_spent(io, slot).await {
        Ok(true) => slot.remove(&guard).await.map(|()| true),
        kept => kept,
    };
    io.log_err(guard.release(io).await);
    outcome
}

/// Whether the key has expired, or has nothing but what a killed writer left.
async fn is_spent(io: &Io, slot: &Slot<'_>) -> Result<bool> {
    let Some((file, stat)) = io.open_to_read(&slot.path).await? else { return Ok(true) };
    let ttl_ms = Header::read(io, &file, &stat).await?.map_or(WEEK_MS, Header::ttl_ms);
    Ok(has_lasted(io, stat.modified_ms, ttl_ms))
}
