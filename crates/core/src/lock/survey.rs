//! Who stands in a waiter's way, from one listing of a lock's folder.

use super::holder::Holder;
use super::role::Role;
use super::wait::{Mode, Options};
use crate::owner::Tag;
use crate::sys::{Entry, Io, Result, if_present};

pub(super) const LAPSE_MS: u64 = 500;
pub(super) const STARVED_MS: u64 = 250;

/// Whose claims to gather all the evidence on. Most turns are over before a second look.
#[derive(Clone, Copy)]
pub(super) enum Scrutiny<'a> {
    Everyone,
    /// Those that this survey had too.
    SeenIn(&'a Survey),
}

#[derive(Default)]
pub(super) struct Survey {
    /// The claims of others that stand.
    pub(super) claims: Vec<Tag>,
    /// One of them that conflicts with ours.
    pub(super) holder: Option<Holder>,
    /// What evicted holders of leases may still commit.
    pub(super) drafts: Vec<Entry>,
    /// How many older tickets conflict with ours, and the one of them that we must yield to.
    pub(super) ahead: u64,
    pub(super) yield_to: Option<Tag>,
}

impl Survey {
    /// Lists `folder` for the waiter `ours`, and removes forfeited claims and lapsed tickets.
    pub(super) async fn take(
        io: &Io,
        folder: &str,
        ours: &Tag,
        options: &Options,
        scrutiny: Scrutiny<'_>,
    ) -> Result<Self> {
        let entries = if_present(io.list(folder).await)?.unwrap_or_default();
        let Listing { claims, drafts, lapsed, ahead } = Listing::sort(entries, ours, options.mode, io.now());
        let mut survey = Self { drafts, ahead: ahead.len() as u64, ..Self::default() };
        for (tag, role) in claims {
            let holder = match scrutiny {
                Scrutiny::SeenIn(last) if !last.claims.contains(&tag) => Holder::glance(io, tag, role).await,
                _ => Holder::examine(io, folder, tag, role).await,
            };
            // Whoever may be alive keeps the lock until their claim has really gone: their fence goes by it.
            if holder.has_forfeited(io, options.stale_ms)
                && (remove(io, folder, &holder.tag).await || holder.is_dead())
            {
                continue;
            }
            survey.claims.push(holder.tag.clone());
            if role.conflicts_with(options.mode) && (survey.holder.is_none() || holder.tag.owner == io.me()) {
                survey.holder = Some(holder);
            }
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

/// Only this ticket decides, so a long line costs no more than a short one.
async fn oldest_living(io: &Io, folder: &str, mut tickets: Vec<Tag>) -> Option<Tag> {
    loop {
        let at = (0..tickets.len()).min_by_key(|&at| tickets[at].seniority())?;
        let tag = tickets.swap_remove(at);
        if !tag.owner.has_vanished(io).await {
            return Some(tag);
        }
        remove(io, folder, &tag).await;
    }
}
