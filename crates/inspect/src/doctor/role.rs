//! Which names below `.codex-pair/` are ours, and what each should hold.

use codex_pair_core::format::Json;
use codex_pair_core::state::layout::{
    ACKS, CACHE, FAILURES, INFLIGHT, LEGACY_ACKS, LOCKS, LOG, PAUSED, Place, REPETITIONS, STATE,
};
use codex_pair_core::state::{acks, cache, repetitions};
use codex_pair_core::sys::Kind;

/// What a name below `.codex-pair/` is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Root,
    Log,
    Cache,
    CachePrefix,
    CacheEntry,
    State,
    Paused,
    Failures,
    LegacyAcks,
    Acks,
    Ack,
    Inflight,
    Locks,
    Repetitions,
    Repetition,
}

impl Role {
    /// The role of `name` in a folder that has this role. `None` if it is not ours.
    pub(super) fn of_child(self, name: &str) -> Option<Self> {
        let named: &[(Place, Self)] = match self {
            Self::Root => &[(LOG, Self::Log), (CACHE, Self::Cache), (STATE, Self::State)],
            Self::State => &[
                (PAUSED, Self::Paused),
                (FAILURES, Self::Failures),
                (LEGACY_ACKS, Self::LegacyAcks),
                (ACKS, Self::Acks),
                (INFLIGHT, Self::Inflight),
                (LOCKS, Self::Locks),
                (REPETITIONS, Self::Repetitions),
            ],
            Self::Cache if name.chars().count() == 2 => return Some(Self::CachePrefix),
            Self::CachePrefix if name.ends_with(".json") => return Some(Self::CacheEntry),
            Self::Acks if name.ends_with(".json") => return Some(Self::Ack),
            Self::Repetitions if name.ends_with(".json") => return Some(Self::Repetition),
            _ => &[],
        };
        named.iter().find(|(place, _)| place.last() == Some(&name)).map(|&(_, role)| role)
    }

    pub(super) fn kind(self) -> Kind {
        use Role::*;
        match self {
            Root | Cache | CachePrefix | State | Acks | Inflight | Locks | Repetitions => Kind::Folder,
            Log | CacheEntry | Paused | Failures | LegacyAcks | Ack | Repetition => Kind::File,
        }
    }

    /// Whether a pause, an acknowledgement or a live lock may be read through a link in this place.
    pub(super) fn holds_decisions(self) -> bool {
        matches!(
            self,
            Self::State | Self::Paused | Self::LegacyAcks | Self::Acks | Self::Ack | Self::Inflight
        )
    }

    pub(super) fn fits(self, json: Json<'_>) -> bool {
        match self {
            Self::CacheEntry => cache::has_concerns(json),
            Self::Failures => json.members().get_number("consecutive").is_some(),
            Self::Ack => acks::parse_shard(json).is_some(),
            // A shard of a later release is not damaged.
            Self::Repetition => {
                repetitions::entries_of(json).is_some()
                    || json.members().get_number("v") > Some(repetitions::SCHEMA_VERSION.into())
            }
            _ => json.is_object(),
        }
    }

    /// What it means for the user if this file is damaged.
    pub(super) fn consequence(self) -> &'static str {
        match self {
            Self::LegacyAcks => "The acknowledgements in it are ignored.",
            Self::Ack => "This acknowledgement is ignored.",
            Self::Failures => "The failure count reads as 0.",
            Self::CacheEntry => "It is a cache miss.",
            Self::Repetition => "A file's repeated concerns are counted from 0.",
            _ => "Nothing can be stored there.",
        }
    }
}
