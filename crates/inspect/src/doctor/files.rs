//! A walk over the files that are ours, for damage, links and leftovers. It follows no link.

use codex_pair_core::format::{Json, text};
use codex_pair_core::owner::{self, orphans};
use codex_pair_core::state::layout::LOG;
use codex_pair_core::state::log::Query;
use codex_pair_core::state::{Project, log};
use codex_pair_core::sys::{Entry, Error, Io, Kind, Result, if_present, path};

use super::finding::{Finding, Fix};
use super::role::Role;

/// How much of the log is checked: far more than it holds, unless rotation is switched off.
pub(super) const RECENT_ENTRIES: usize = 100_000;

/// How much to check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Skips the log's lines, which are most of the work.
    Quick,
    /// Checks everything.
    Full,
}

pub(super) async fn examine(project: &Project<'_>, depth: Depth) -> Vec<Finding> {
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
                    None if role == Role::Log && depth == Depth::Full => {
                        findings.extend(damaged_lines(project).await);
                    }
                    None => {}
                },
                None if is_leftover(io, parent, &entry, &path).await => {
                    let cause = "A writer that was killed left this temporary file.";
                    findings.push(Finding::fixable("leftover", &path, cause, Fix::RemoveLeftover));
                }
                None => {}
            }
        }
    }
    findings
}

/// What is wrong with whatever is at `path`, where `role` belongs.
pub(super) async fn examine_one(io: &Io, role: Role, path: &str) -> Option<Finding> {
    let cause = match check(io, role, path).await {
        Ok(Condition::Valid) => return None,
        Ok(Condition::Link(target)) => return Some(linked(role, path, &target)),
        Ok(Condition::WrongShape(how)) => format!("It is {how}. {}", role.consequence()),
        Err(error) if error.means_damaged() => {
            format!("It is damaged: {}. {}", error.cause(), role.consequence())
        }
        Err(error) => return Some(unreadable(path, &error)),
    };
    Some(match role {
        // `state/` holds the set-aside folder itself, and anything named `paused` may be meant as a pause.
        Role::State | Role::Paused => Finding::new("damaged", Some(path), &cause, "Move it elsewhere."),
        _ => Finding::fixable("damaged", path, &cause, Fix::SetAside(role)),
    })
}

enum Condition {
    Valid,
    Link(String),
    WrongShape(&'static str),
}

async fn check(io: &Io, role: Role, path: &str) -> Result<Condition> {
    let Some(stat) = io.lstat(path).await? else { return Ok(Condition::Valid) };
    Ok(match stat.kind {
        Kind::Link => Condition::Link(io.read_link(path).await?),
        Kind::Special => Condition::WrongShape("a pipe or a device"),
        Kind::File if role.kind() == Kind::Folder => Condition::WrongShape("a file where a folder belongs"),
        Kind::Folder if role.kind() == Kind::File => Condition::WrongShape("a folder where a file belongs"),
        Kind::Folder => Condition::Valid,
        Kind::File if matches!(role, Role::Log | Role::Paused) => Condition::Valid,
        Kind::File => match text::read(io, path).await? {
            Some(text) if text.trim().is_empty() => Condition::WrongShape("empty"),
            Some(text) if !role.fits(Json::parse(&text)?) => Condition::WrongShape("JSON of the wrong shape"),
            _ => Condition::Valid,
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
        Finding::fixable("link", path, &cause, Fix::SetAside(role))
    }
}

fn unreadable(path: &str, error: &Error) -> Finding {
    let cause = format!("It cannot be read: {} ({}).", error.cause(), error.code().name());
    Finding::new("unreadable", Some(path), &cause, "Give the user who runs the agent read access.")
}

async fn damaged_lines(project: &Project<'_>) -> Option<Finding> {
    let path = project.path(LOG);
    match log::read(project, RECENT_ENTRIES, &Query::default()).await.map(|excerpt| excerpt.damaged_lines) {
        Ok(0) => None,
        Ok(count) => {
            let lines = if count == 1 { "line is" } else { "lines are" };
            let cause =
                format!("{count} {lines} damaged. Other readers may miss the entries next to the damage.");
            Some(Finding::fixable("damaged", &path, &cause, Fix::CleanLog))
        }
        Err(error) if error.means_damaged() => {
            Some(Finding::new("damaged", Some(&path), error.cause(), "Convert it, or move it elsewhere."))
        }
        Err(error) => Some(unreadable(&path, &error)),
    }
}

/// Whether `entry` is a claim or a temporary file, ours or the reference's, that nobody will come back for.
async fn is_leftover(io: &Io, parent: Role, entry: &Entry, path: &str) -> bool {
    if matches!(parent, Role::Root | Role::Locks | Role::CachePrefix) && orphans::is_orphan(io, entry).await {
        return true;
    }
    // The reference writes `<name>.tmp.<pid>`, and for an acknowledgement adds `.<uuid>`.
    let Some((name, suffix)) = entry.name.rsplit_once(".tmp.") else { return false };
    let Ok(pid) = suffix.split_once('.').map_or(suffix, |(pid, _)| pid).parse() else { return false };
    let is_old = |modified_ms| io.now() as f64 - modified_ms > orphans::ABANDONED_MS as f64;
    entry.kind == Kind::File
        && parent.of_child(name).is_some_and(|role| role.kind() == Kind::File)
        && (owner::is_gone(io, pid).await
            || matches!(io.lstat(path).await, Ok(Some(stat)) if is_old(stat.modified_ms)))
}
