//! Removing expired keys and the scopes that they leave empty, a few at a time.
//!
//! A *scope* is the folder of one session's, one project's or the user's keys.
//! A key expires by the lifetime in its own header, since the scopes of one store may have different ones.

use super::head::{Header, has_lasted};
use super::slot::Slot;
use super::{backlog, layout};
use crate::sys::{Code, Io, Result, if_present, path};

/// The default lifetime of a session's key, and the lifetime of a file whose header is damaged.
pub(super) const WEEK_MS: f64 = 7.0 * 86_400_000.0;
/// The probability that a write sweeps. A write that creates a scope always sweeps.
pub(super) const CHANCE: f64 = 1.0 / 16.0;

// How many keys one sweep looks at: in the writer's own scope, and in each of the few others that `backlog` picks.
// At these rates keys are looked at faster than writes can add them.
const OWN_KEYS: usize = 48;
const KEYS_OF_OTHERS: usize = 16;

/// Sweeps some of the scope at `own`, and some of the other scopes in the folder `scopes`.
pub(super) async fn sweep(io: &Io, scopes: &str, own: &str) {
    io.log_err(sweep_scope(io, own, OWN_KEYS).await);
    for other in io.log_unless_absent(backlog::next(io, scopes).await).unwrap_or_default() {
        if other != path::name(own) {
            io.log_err(sweep_scope(io, &path::join(scopes, &other), KEYS_OF_OTHERS).await);
        }
    }
}

async fn sweep_scope(io: &Io, scope: &str, max_keys: usize) -> Result<()> {
    let Some(entries) = if_present(io.list(scope).await)? else { return Ok(()) };
    let mut may_be_empty = true;
    for key in backlog::some_of(io, layout::keys(&entries), max_keys) {
        may_be_empty &= io.log_err(remove_if_expired(io, &Slot::new(io, scope, key)).await) == Some(true);
    }
    if may_be_empty {
        io.remove_dir_if_empty(scope).await;
    }
    Ok(())
}

/// `true` if the key is gone now.
async fn remove_if_expired(io: &Io, slot: &Slot<'_>) -> Result<bool> {
    if !is_expired(io, slot).await? {
        return Ok(false);
    }
    let guard = match slot.lock(Some(0)).await {
        Err(error) if matches!(error.code(), Code::LockTimeout | Code::Deadlock) => return Ok(false),
        // Another sweep has removed the whole scope.
        Err(error) if error.code() == Code::NotFound => return Ok(true),
        guard => guard?,
    };
    let outcome = match is_expired(io, slot).await {
        Ok(true) => slot.remove(&guard).await.map(|()| true),
        kept => kept,
    };
    io.log_err(guard.release(io).await);
    outcome
}

/// Whether the key has expired, or has no value and only the files that a killed writer left.
async fn is_expired(io: &Io, slot: &Slot<'_>) -> Result<bool> {
    let Some((file, stat)) = io.open_to_read(&slot.path).await? else { return Ok(true) };
    let ttl_ms = Header::read(io, &file, &stat).await?.map_or(WEEK_MS, Header::ttl_ms);
    Ok(has_lasted(io, stat.modified_ms, ttl_ms))
}
