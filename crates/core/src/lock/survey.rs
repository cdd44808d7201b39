//! What the names in a lock's folder say, and who of them stands in a waiter's way.

use super::wait::Mode;
use crate::owner::{Liveness, Tag};
use crate::sys::{Io, Result, if_present, path};

const LAPSE_MS: u64 = 500;
pub(super) const STARVED_MS: u64 = 250;
const EXIT_MS: u64 = 1000;

/// What an entry's label says.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// `exclusive` or `shared`.
    Claim(Mode),
    /// `exiting@<since>`: a claim whose holder has begun to exit.
    Exiting(u64),
    /// `wants-<mode>@<when it was renewed>`.
    Ticket(Mode, u64),
}

impl Role {
    /// A label from a later release is taken at its strictest.
    fn parse(label: &str) -> Self {
        match label.split_once('@').map(|(name, time)| (name, time.parse())) {
            Some(("wants-shared", time)) => Self::Ticket(Mode::Shared, time.unwrap_or(0)),
            Some((name, time)) if name.starts_with("wants-") => {
                Self::Ticket(Mode::Exclusive, time.unwrap_or(0))
            }
            Some(("exiting", Ok(time))) => Self::Exiting(time),
            _ => Self::Claim(if label == "shared" { Mode::Shared } else { Mode::Exclusive }),
        }
    }

    /// The path in `folder` of the entry that `tag` has in this role.
    pub(super) fn path(self, folder: &str, tag: &Tag) -> String {
        let label = match self {
            Self::Claim(Mode::Exclusive) => "exclusive".to_owned(),
            Self::Claim(Mode::Shared) => "shared".to_owned(),
            Self::Exiting(since) => format!("exiting@{since}"),
            Self::Ticket(Mode::Exclusive, renewed) => format!("wants-exclusive@{renewed}"),
            Self::Ticket(Mode::Shared, renewed) => format!("wants-shared@{renewed}"),
        };
        Tag { label, ..tag.clone() }.path(folder)
    }

    fn conflicts_with(self, mode: Mode) -> bool {
        !(mode == Mode::Shared && matches!(self, Self::Claim(Mode::Shared) | Self::Ticket(Mode::Shared, _)))
    }
}

/// Who stands in our way, from one listing.
#[derive(Default)]
pub(super) struct Survey {
    /// A live claim that conflicts with ours.
    pub(super) holder: Option<(Tag, Liveness)>,
    /// Whether anyone has a claim, and whether this thread has.
    pub(super) any_claim: bool,
    pub(super) own_thread_claim: bool,
    /// How many older tickets conflict with ours, and the one of them that we must yield to.
    pub(super) ahead: u64,
    pub(super) yield_to: Option<Tag>,
}

impl Survey {
    /// Lists `folder` for the waiter `ours`, and removes dead threads' entries and lapsed tickets.
    pub(super) async fn take(io: &Io, folder: &str, ours: &Tag, mode: Mode) -> Result<Self> {
        let (mut survey, mut ahead) = (Self::default(), Vec::new());
        for entry in if_present(io.list(folder).await)?.unwrap_or_default() {
            let Some(tag) = Tag::of(&entry).filter(|tag| !tag.is_same_wait(ours)) else { continue };
            let role = Role::parse(&tag.label);
            let liveness = liveness_of(io, &tag, role).await;
            if liveness == Liveness::Dead {
                io.log_err(io.unlink(&path::join(folder, &entry.name)).await);
            } else if !matches!(role, Role::Ticket(..)) {
                survey.any_claim = true;
                survey.own_thread_claim |= tag.owner == io.me();
                if role.conflicts_with(mode) && (survey.holder.is_none() || tag.owner == io.me()) {
                    survey.holder = Some((tag, liveness));
                }
            } else if role.conflicts_with(mode) && tag.is_older_than(ours) {
                ahead.push(tag);
            }
        }
        survey.ahead = ahead.len() as u64;
        let must_yield =
            |first: &Tag| mode == Mode::Shared || io.now().saturating_sub(first.time) >= STARVED_MS;
        survey.yield_to = oldest_living(io, folder, ahead).await.filter(must_yield);
        Ok(survey)
    }
}

/// Whether the owner of an entry is dead, or as good as dead.
async fn liveness_of(io: &Io, tag: &Tag, role: Role) -> Liveness {
    let (liveness, since, limit) = match role {
        Role::Claim(_) => return tag.owner.thread_liveness(io).await,
        Role::Exiting(since) => (tag.owner.thread_liveness(io).await, since, EXIT_MS),
        Role::Ticket(_, renewed) => (Liveness::Unknown, renewed, LAPSE_MS),
    };
    if liveness == Liveness::Unknown && io.now().abs_diff(since) > limit { Liveness::Dead } else { liveness }
}

/// Only this ticket decides, so a long line costs no more than a short one.
async fn oldest_living(io: &Io, folder: &str, mut tickets: Vec<Tag>) -> Option<Tag> {
    loop {
        let at = (0..tickets.len()).min_by_key(|&at| tickets[at].seniority())?;
        let tag = tickets.swap_remove(at);
        if tag.owner.pid_liveness(io).await != Liveness::Dead {
            return Some(tag);
        }
        io.log_err(io.unlink(&tag.path(folder)).await);
    }
}
