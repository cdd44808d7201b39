//! What a waiter learns from one listing of a lock's folder: who holds the lock, and who waits ahead of it.

use super::folder::is_gitignore;
use super::holder::Holder;
use super::role::Role;
use super::wait::{Mode, Options};
use crate::owner::Tag;
use crate::sys::{Entry, Io, Result, if_present};

/// How long a ticket lasts unrenewed.
pub(super) const LAPSE_MS: u64 = 500;
/// After this long a waiter is no longer passed by newcomers.
pub(super) const STARVED_MS: u64 = 250;

/// A longer time between two looks means that the waiter was frozen, and perhaps the holder with it.
const MAX_WATCHED_GAP_MS: u64 = 500;

#[derive(Default)]
pub(super) struct Survey {
    /// When it was taken, on the monotonic clock.
    taken_ms: u64,
    pub(super) has_gitignore: bool,
    /// The claims of others that may not be evicted.
    pub(super) claims: Vec<Holder>,
    /// One of them that conflicts with ours.
    pub(super) holder: Option<Holder>,
    /// The files that evicted holders of leases could still commit.
    pub(super) drafts: Vec<Entry>,
    /// How many older tickets conflict with ours, and the one of them that we must yield to.
    pub(super) ahead: u64,
    pub(super) yield_to: Option<Tag>,
}

impl Survey {
    /// Lists `folder` again for the waiter `ours`, and evicts the claims and tickets that it may.
    ///
    /// Most claims are gone by the next look, so a new one gets only the cheap check, unless this look `is_last`.
    pub(super) async fn next(
        &self,
        io: &Io,
        folder: &str,
        ours: &Tag,
        options: &Options,
        is_last: bool,
    ) -> Result<Self> {
        let entries = if_present(io.list(folder).await)?.unwrap_or_default();
        let (taken_ms, has_gitignore) = (io.host.monotonic(), entries.iter().any(is_gitignore));
        let gap_ms = taken_ms.saturating_sub(self.taken_ms).min(MAX_WATCHED_GAP_MS);
        let Listing { claims, drafts, lapsed, ahead } = Listing::sort(entries, ours, options.mode, io.now());
        let mut survey =
            Self { taken_ms, has_gitignore, drafts, ahead: ahead.len() as u64, ..Self::default() };
        for (tag, role) in claims {
            let earlier = self.claims.iter().find(|claim| claim.tag == tag);
            let mut holder = if earlier.is_some() || is_last {
                Holder::examine(io, folder, tag, role).await
            } else {
                Holder::check_pid(io, tag, role).await
            };
            if let Some(earlier) = earlier {
                holder.keep_watching(earlier, gap_ms);
            }
            // A holder that may be alive can still commit while its claim exists, so the removal has to succeed.
            if holder.may_be_evicted(io, options.stale_ms)
                && (remove(io, folder, &holder.tag).await || holder.is_dead())
            {
                continue;
            }
            if role.conflicts_with(options.mode) && (survey.holder.is_none() || holder.tag.owner == io.me()) {
                survey.holder = Some(holder.clone());
            }
            survey.claims.push(holder);
        }
        for tag in lapsed {
            remove(io, folder, &tag).await;
        }
        let must_yield =
            |first: &Tag| options.mode == Mode::Shared || io.now().saturating_sub(first.time) >= STARVED_MS;
        survey.yield_to = oldest_living(io, folder, ahead).await.filter(must_yield);
        Ok(survey)
    }
}

/// The entries of others, by what a waiter has to do about them.
#[derive(Default)]
struct Listing {
    claims: Vec<(Tag, Role)>,
    drafts: Vec<Entry>,
    lapsed: Vec<Tag>,
    /// Older tickets that conflict with ours.
    ahead: Vec<Tag>,
}

impl Listing {
    fn sort(entries: Vec<Entry>, ours: &Tag, mode: Mode, now: u64) -> Self {
        let mut listing = Self::default();
        for entry in entries {
            let Some(tag) = Tag::of(&entry).filter(|tag| !tag.is_same_wait(ours)) else { continue };
            match Role::parse(&tag.label) {
                Role::Draft => listing.drafts.push(entry),
                Role::Ticket(_, renewed) if now.abs_diff(renewed) > LAPSE_MS => listing.lapsed.push(tag),
                role @ Role::Ticket(..) => {
                    if role.conflicts_with(mode) && tag.is_older_than(ours) {
                        listing.ahead.push(tag);
                    }
                }
                role => listing.claims.push((tag, role)),
            }
        }
        listing
    }
}

async fn remove(io: &Io, folder: &str, tag: &Tag) -> bool {
    io.log_err(io.unlink(&tag.path(folder)).await) == Some(true)
}

/// The oldest ticket whose pid is not gone. Later ones are not checked, so a long queue costs no more.
async fn oldest_living(io: &Io, folder: &str, mut tickets: Vec<Tag>) -> Option<Tag> {
    loop {
        let at = (0..tickets.len()).min_by_key(|&at| tickets[at].queue_order())?;
        let tag = tickets.swap_remove(at);
        if !tag.owner.is_pid_gone(io).await {
            return Some(tag);
        }
        remove(io, folder, &tag).await;
    }
}
