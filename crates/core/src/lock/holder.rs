//! Who holds a claim, and whether it may be taken from them.
//!
//! A holder "cannot be asked" if there is no proof that it is alive or dead, as across sandboxes. Then time decides.

use serde::Serialize;
use ts_rs::TS;

use super::role::Role;
use super::wait::Mode;
use crate::owner::{Claimant, HeldBy, Liveness, Tag, Verdict, sibling};
use crate::sys::{Io, Links, Result, if_present};

/// How long a lease lasts unrenewed.
const LEASE_MS: f64 = 5000.0;
/// How often a holder renews its claim.
pub const RENEW_MS: u64 = 1000;
/// How long the claim of a holder that has begun to exit lasts, if it cannot be asked.
const EXIT_MS: u64 = 1000;
/// How long any other claim lasts unrenewed by default, if its holder cannot be asked.
const DEFAULT_STALE_MS: f64 = 600_000.0;
/// A laptop's sleep ages a live claim too, so by default the waiter must itself see a renewal being missed.
const WATCH_MS: u64 = RENEW_MS * 3 / 2;

/// A claim in a lock's folder.
#[derive(Clone)]
pub(super) struct Holder {
    pub(super) tag: Tag,
    role: Role,
    verdict: Verdict,
    /// How long ago the claim was made or renewed. Negative if that was by a clock ahead of ours.
    age_ms: f64,
    /// The claim's mtime, if it was examined.
    renewed_ms: Option<f64>,
    /// How long this waiter has watched the claim stay at that mtime.
    watched_ms: u64,
}

impl Holder {
    /// The cheap check: only whether its pid is gone.
    pub(super) async fn check_pid(io: &Io, tag: Tag, role: Role) -> Self {
        let verdict =
            if tag.owner.is_pid_gone(io).await { Verdict::Dead } else { Verdict::Unknown("it is new") };
        Self { tag, role, verdict, age_ms: 0.0, renewed_ms: None, watched_ms: 0 }
    }

    /// Gathers all the evidence. A claim that cannot be read is judged by its name.
    pub(super) async fn examine(io: &Io, folder: &str, tag: Tag, role: Role) -> Self {
        let path = tag.path(folder);
        let stat = io.log_err(io.lstat(&path).await).flatten();
        let seen_ms = stat.map_or(io.now() as f64, |stat| stat.modified_ms);
        let has_witness = stat.is_some_and(|stat| (1..32).contains(&stat.size));
        let platform = if has_witness { io.log_err(io.read(&path).await).flatten() } else { None };
        let witness =
            platform.as_ref().and_then(|bytes| str::from_utf8(bytes).ok()).map(|name| (&*path, name));
        let verdict =
            Claimant { owner: tag.owner, held_by: HeldBy::Thread, seen_ms, witness }.verdict(io).await;
        let age_ms = io.now() as f64 - seen_ms;
        Self { tag, role, verdict, age_ms, renewed_ms: Some(seen_ms), watched_ms: 0 }
    }

    /// Goes on watching a claim that this waiter saw as `earlier`, `since_ms` ago.
    pub(super) fn keep_watching(&mut self, earlier: &Self, since_ms: u64) {
        if self.renewed_ms == earlier.renewed_ms {
            self.watched_ms = earlier.watched_ms + since_ms;
        }
    }

    pub(super) fn is_dead(&self) -> bool {
        self.verdict == Verdict::Dead
    }

    /// Whether its claim may be removed, by a waiter whose caller gave this `stale_ms`.
    pub(super) fn may_be_evicted(&self, io: &Io, stale_ms: Option<f64>) -> bool {
        match (self.verdict, self.role) {
            (Verdict::Dead, _) => true,
            (Verdict::Alive(_), _) => false,
            (Verdict::Unknown(_), _) if stale_ms.is_some_and(|stale| self.age_ms > stale.max(0.0)) => true,
            // Evicting a lease is safe, so a clock that was set back must not prolong it.
            (Verdict::Unknown(_), Role::Lease) => self.age_ms.abs() >= LEASE_MS,
            (Verdict::Unknown(_), Role::Exiting(since)) => io.now().abs_diff(since) > EXIT_MS,
            (Verdict::Unknown(_), _) => {
                stale_ms.is_none() && self.age_ms.abs() > DEFAULT_STALE_MS && self.watched_ms >= WATCH_MS
            }
        }
    }

    /// Who holds the lock, how we know, and what to do.
    pub(super) fn explain(&self, folder: &str) -> String {
        let (pid, seconds) = (self.tag.owner.pid, (self.age_ms / 1000.0) as u64);
        match (self.verdict, self.role) {
            (Verdict::Unknown(why), Role::Lease | Role::Exiting(_)) => format!(
                "it is held by pid {pid}, which cannot be asked ({why}). \
                 Try again: unless it lives, the lock is free within five seconds"
            ),
            (Verdict::Unknown(why), _) => format!(
                "it is held by pid {pid}, which cannot be asked ({why}) and was last seen {seconds} s ago. \
                 By default, a call that waits two seconds takes the lock after ten minutes of that. \
                 If it is gone, pass staleMs, or remove {}",
                self.tag.path(folder)
            ),
            (Verdict::Alive(how), _) => {
                format!("it is held by pid {pid}, which is alive ({how}). Wait longer, or end it")
            }
            (Verdict::Dead, _) => format!("it was held by pid {pid}, which is dead"),
        }
    }
}

/// One holder of a lock, as `lockHolders` reports it.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HolderInfo {
    pid: u32,
    shared: bool,
    age_ms: u64,
    #[ts(type = r#""alive" | "unknown""#)]
    holder: Liveness,
}

/// Who holds the default lock on `path`. It only reads.
pub async fn holders(io: &Io, path: &str) -> Result<Vec<HolderInfo>> {
    let folder = sibling::hidden(&io.resolve_links(path, Links::Follow).await?.0, "claims");
    let mut holders = Vec::new();
    for tag in if_present(io.list(&folder).await)?.unwrap_or_default().iter().filter_map(Tag::of) {
        let role = Role::parse(&tag.label);
        if matches!(role, Role::Ticket(..) | Role::Draft) {
            continue;
        }
        let found = Holder::examine(io, &folder, tag, role).await;
        if !found.may_be_evicted(io, None) {
            let age_ms = io.now().saturating_sub(found.tag.time).max(found.age_ms as u64);
            let shared = matches!(role, Role::Claim(Mode::Shared));
            holders.push(HolderInfo {
                pid: found.tag.owner.pid,
                shared,
                age_ms,
                holder: found.verdict.into(),
            });
        }
    }
    Ok(holders)
}
