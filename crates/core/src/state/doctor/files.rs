//! A walk over the files that are ours, for damage, links and leftovers. It follows no link.

use super::Finding;
use super::finding::Repair;
use crate::error::if_present;
use crate::host::{Entry, Kind};
use crate::json::Json;
use crate::state::layout::{
    ACKS, CACHE, FAILURES, INFLIGHT, LEGACY_ACKS, LOCKS, LOG, PAUSED, Place, REPETITIONS, STATE,
};
use crate::state::log_reader::{self, Query};
use crate::state::{Project, acks, cache, repetitions};
use crate::{Error, Io, Result, owner, path, staged};

/// How much of the log is checked: far more than it holds, unless rotation is switched off.
pub(super) const RECENT_ENTRIES: Query = Query { limit: 100_000, since: None, file: None };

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
    fn of_child(self, name: &str) -> Option<Self> {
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

    fn kind(self) -> Kind {
        use Role::*;
        match self {
            Root | Cache | CachePrefix | State | Acks | Inflight | Locks | Repetitions => Kind::Folder,
            Log | CacheEntry | Paused | Failures | LegacyAcks | Ack | Repetition => Kind::File,
        }
    }

    /// Whether a pause, an acknowledgement or a live lock may be read through a link in this place.
    fn holds_decisions(self) -> bool {
        matches!(
            self,
            Self::State | Self::Paused | Self::LegacyAcks | Self::Acks | Self::Ack | Self::Inflight
        )
    }

    fn fits(self, json: Json<'_>) -> bool {
        match self {
            Self::CacheEntry => cache::has_concerns(json),
            Self::Failures => json.members().get_number("consecutive").is_some(),
            Self::Ack => acks::parse_shard(json).is_some(),
            // A shard of a later release is not damaged.
            Self::Repetition => {
                repetitions::entries_of(json).is_some() || json.members().get_number("v") > Some(2.0)
            }
            _ => json.is_object(),
        }
    }

    /// What comes of a damaged file.
    fn loss(self) -> &'static str {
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

pub(super) async fn examine(project: &Project<'_>, read_log: bool) -> Vec<Finding> {
    let io = project.io;
    let mut findings = Vec::new();
    let mut folders = vec![(Role::Root, project.root.clone())];
    while let Some((parent, folder)) = folders.pop() {
        let listing = if_present(io.list(&folder).await).unwrap_or_else(|error| {
            findings.push(unreadable(&folder, &error));
            None
        });
        for entry in listing.unwrap_or_default() {
            let path = path::join(&folder, &entry.name);
            match parent.of_child(&entry.name) {
                Some(role) => match examine_one(io, role, &path).await {
                    Some(finding) => findings.push(finding),
                    // Whatever is in the inflight folder is judged as a lock.
                    None if role.kind() == Kind::Folder && role != Role::Inflight => {
                        folders.push((role, path));
                    }
                    None if role == Role::Log && read_log => findings.extend(damaged_lines(project).await),
                    None => {}
                },
                None if is_leftover(io, parent, &entry, &path).await => {
                    let cause = "A writer that was killed left this temporary file.";
                    findings.push(Finding::fixable("leftover", &path, cause, Repair::RemoveLeftover));
                }
                None => {}
            }
        }
    }
    findings
}

/// What is wrong with the thing at `path`, if it is to play `role`.
pub(super) async fn examine_one(io: &Io, role: Role, path: &str) -> Option<Finding> {
    let cause = match check(io, role, path).await {
        Ok(Condition::Sound) => return None,
        Ok(Condition::Link(target)) => return Some(linked(role, path, &target)),
        Ok(Condition::Misshapen(how)) => format!("It is {how}. {}", role.loss()),
        Err(error) if error.means_damaged() => format!("It is damaged: {}. {}", error.cause(), role.loss()),
        Err(error) => return Some(unreadable(path, &error)),
    };
    Some(match role {
        // Files are set aside below `state/`, and whatever is named `paused` may be meant as a pause.
        Role::State | Role::Paused => Finding::new("damaged", Some(path), &cause, "Move it elsewhere."),
        _ => Finding::fixable("damaged", path, &cause, Repair::SetAside(role)),
    })
}

enum Condition {
    Sound,
    Link(String),
    Misshapen(&'static str),
}

async fn check(io: &Io, role: Role, path: &str) -> Result<Condition> {
    let Some(stat) = io.lstat(path).await? else { return Ok(Condition::Sound) };
    Ok(match stat.kind {
        Kind::Link => Condition::Link(io.read_link(path).await?),
        Kind::Special => Condition::Misshapen("a pipe or a device"),
        Kind::File if role.kind() == Kind::Folder => Condition::Misshapen("a file where a folder belongs"),
        Kind::Folder if role.kind() == Kind::File => Condition::Misshapen("a folder where a file belongs"),
        Kind::Folder => Condition::Sound,
        Kind::File if matches!(role, Role::Log | Role::Paused) => Condition::Sound,
        Kind::File => match io.read_text(path).await? {
            Some(text) if text.trim().is_empty() => Condition::Misshapen("empty"),
            Some(text) if !role.fits(Json::parse(&text)?) => Condition::Misshapen("JSON of the wrong shape"),
            _ => Condition::Sound,
        },
    })
}

fn linked(role: Role, path: &str, target: &str) -> Finding {
    let effect = match role {
        Role::Log => "so reviews are not logged",
        Role::Inflight | Role::State => "so no review can take its lock",
        _ => "and a cloned repository could point one anywhere",
    };
    let cause = format!("It is a symbolic link to {target}. Nothing is written through a link, {effect}.");
    if role.holds_decisions() {
        Finding::new("link", Some(path), &cause, "Replace the link with a copy of its target, or delete it.")
    } else {
        Finding::fixable("link", path, &cause, Repair::SetAside(role))
    }
}

fn unreadable(path: &str, error: &Error) -> Finding {
    let cause = format!("It cannot be read: {} ({}).", error.cause(), error.code().name());
    Finding::new("unreadable", Some(path), &cause, "Give the user who runs the agent read access.")
}

async fn damaged_lines(project: &Project<'_>) -> Option<Finding> {
    let path = project.path(LOG);
    match log_reader::read(project, RECENT_ENTRIES).await.map(|excerpt| excerpt.damaged_lines) {
        Ok(0) => None,
        Ok(count) => {
            let lines = if count == 1 { "line is" } else { "lines are" };
            let cause =
                format!("{count} {lines} damaged. Other readers may miss the entries next to the damage.");
            Some(Finding::fixable("damaged", &path, &cause, Repair::CleanLog))
        }
        Err(error) if error.means_damaged() => {
            Some(Finding::new("damaged", Some(&path), error.cause(), "Convert it, or move it elsewhere."))
        }
        Err(error) => Some(unreadable(&path, &error)),
    }
}

/// Whether `entry` is a claim or a temporary file, ours or the reference's, that nobody will come back for.
async fn is_leftover(io: &Io, parent: Role, entry: &Entry, path: &str) -> bool {
    if matches!(parent, Role::Root | Role::Locks | Role::CachePrefix) && staged::is_orphan(io, entry).await {
        return true;
    }
    // The reference writes `<name>.tmp.<pid>`, and for an acknowledgement adds `.<uuid>`.
    let Some((name, suffix)) = entry.name.rsplit_once(".tmp.") else { return false };
    let Ok(pid) = suffix.split_once('.').map_or(suffix, |(pid, _)| pid).parse() else { return false };
    let is_old = |modified_ms| io.now() as f64 - modified_ms > staged::ABANDONED_MS as f64;
    entry.kind == Kind::File
        && parent.of_child(name).is_some_and(|role| role.kind() == Kind::File)
        && (owner::is_gone(io, pid).await
            || matches!(io.lstat(path).await, Ok(Some(stat)) if is_old(stat.modified_ms)))
}
