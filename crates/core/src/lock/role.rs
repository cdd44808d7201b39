//! The kinds of entry in a lock's folder. The first part of an entry's name, its label, gives the kind.

use super::wait::Mode;
use crate::owner::{Tag, temp};

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// `exclusive` or `shared`.
    Claim(Mode),
    /// `lease`: an exclusive claim whose holder commits through a fence.
    Lease,
    /// `tmp`: what such a holder is about to commit.
    Draft,
    /// `exiting@<since>`: a claim whose holder has begun to exit.
    Exiting(u64),
    /// `wants-<mode>@<when it was renewed>`.
    Ticket(Mode, u64),
}

impl Role {
    /// An unknown label, which a later release may write, counts as an exclusive claim.
    pub(super) fn parse(label: &str) -> Self {
        match label.split_once('@').map(|(name, time)| (name, time.parse())) {
            Some(("wants-shared", time)) => Self::Ticket(Mode::Shared, time.unwrap_or(0)),
            Some((name, time)) if name.starts_with("wants-") => {
                Self::Ticket(Mode::Exclusive, time.unwrap_or(0))
            }
            Some(("exiting", Ok(time))) => Self::Exiting(time),
            _ if label == "lease" => Self::Lease,
            _ if label == temp::LABEL => Self::Draft,
            _ => Self::Claim(if label == "shared" { Mode::Shared } else { Mode::Exclusive }),
        }
    }

    /// The path in `folder` of the entry that `tag` has in this role.
    pub(super) fn path(self, folder: &str, tag: &Tag) -> String {
        let label = match self {
            Self::Claim(Mode::Exclusive) => "exclusive".to_owned(),
            Self::Claim(Mode::Shared) => "shared".to_owned(),
            Self::Lease => "lease".to_owned(),
            Self::Draft => temp::LABEL.to_owned(),
            Self::Exiting(since) => format!("exiting@{since}"),
            Self::Ticket(Mode::Exclusive, renewed) => format!("wants-exclusive@{renewed}"),
            Self::Ticket(Mode::Shared, renewed) => format!("wants-shared@{renewed}"),
        };
        Tag { label, ..tag.clone() }.path(folder)
    }

    pub(super) fn conflicts_with(self, mode: Mode) -> bool {
        !(mode == Mode::Shared && matches!(self, Self::Claim(Mode::Shared) | Self::Ticket(Mode::Shared, _)))
    }
}
