//! The fixes. Each looks again before it acts, since a hook may have written in the meantime.

use codex_pair_core::format::time;
use codex_pair_core::owner::{Content, orphans, temp};
use codex_pair_core::state::layout::{Make, Place, STATE};
use codex_pair_core::state::log::Query;
use codex_pair_core::state::{
    Project, Shape, Transaction, acks, inflight, log, pause, repetitions, transact,
};
use codex_pair_core::sys::{Access, Durability, Entry, Io, Kind, Result, path};

use super::files::{self, RECENT_ENTRIES};
use super::finding::{Finding, Fix};
use super::role::Role;
use super::{markers, reviews};
use crate::running::is_abandoned;

/// Below `state/`, which projects keep out of git already.
const SET_ASIDE: Place = &[STATE[0], "set-aside"];

pub(super) enum Outcome {
    /// A person must decide.
    NotFixable,
    NoLongerWrong,
    Done {
        kept_at: Option<String>,
    },
}

impl Outcome {
    fn done_if(acted: bool) -> Self {
        if acted { Self::Done { kept_at: None } } else { Self::NoLongerWrong }
    }
}

pub(super) async fn apply(project: &Project<'_>, finding: &Finding) -> Result<Outcome> {
    let (Some(fix), Some(path)) = (finding.fix, &finding.path) else { return Ok(Outcome::NotFixable) };
    let folder = real_parent(project, path).await?;
    match fix {
        Fix::SetAside(role) => set_aside(project, role, path).await,
        Fix::CleanLog => clean_log(project, path).await,
        Fix::ClearFailures => clear_failures(project, path).await,
        Fix::FreeLock => inflight::remove_killed(project, path, is_abandoned).await.map(Outcome::done_if),
        Fix::RemoveMarker => markers::remove(project, path).await.map(Outcome::done_if),
        Fix::RemoveLeftover => {
            // The transaction of an earlier fix may have removed it already.
            let kind = project.io.lstat(path).await?.map_or(Kind::File, |stat| stat.kind);
            let entry = Entry { name: path::name(path).to_owned(), kind };
            orphans::remove_entry(project.io, &folder, &entry).await.map(Outcome::done_if)
        }
    }
}

/// The folder that `path` is in. It fails if a link leads there from the root.
async fn real_parent(project: &Project<'_>, path: &str) -> Result<String> {
    let mut place = Vec::new();
    let mut inner = path;
    while let Some(folder) = path::parent(inner).filter(|folder| folder.len() > project.root.len()) {
        place.insert(0, path::name(folder));
        inner = folder;
    }
    project.folder(&place, Make::Nothing).await
}

/// A new name in `state/set-aside/` for the file at `path`.
async fn aside_path(project: &Project<'_>, path: &str) -> Result<String> {
    let io = project.io;
    let stamp = time::iso(io.now()).replace(':', "");
    let name = format!("{stamp}-{:08x}-{}", io.random(), path::name(path));
    Ok(path::join(&project.folder(SET_ASIDE, Make::BelowRoot).await?, &name))
}

async fn is_still_wrong(io: &Io, role: Role, path: &str) -> bool {
    files::examine_one(io, role, path).await.is_some_and(|finding| finding.fix.is_some())
}

async fn set_aside(project: &Project<'_>, role: Role, path: &str) -> Result<Outcome> {
    let io = project.io;
    let resource = match role {
        Role::Log => log::RESOURCE.to_owned(),
        Role::Failures => pause::RESOURCE.to_owned(),
        Role::LegacyAcks => acks::RESOURCE.to_owned(),
        Role::Repetition => repetitions::resource(path),
        // Its writers use no transaction.
        _ => return move_aside(project, role, path).await,
    };
    let mut tx = Transaction::new(project, &resource, Shape::Folder, Make::BelowRoot);
    transact!(tx, async {
        if io.lstat(path).await?.is_none_or(|stat| stat.kind != Kind::File) {
            return move_aside(project, role, path).await;
        }
        if !is_still_wrong(io, role, path).await {
            return Ok(Outcome::NoLongerWrong);
        }
        // Keeping it first means that a kill loses nothing. Removing it as a commit means that a frozen doctor
        // cannot remove a newer file.
        let kept_at = Some(keep(project, path).await?);
        tx.remove(path).await.map(|()| Outcome::Done { kept_at })
    })
}

/// Moves what no transaction guards. If a writer replaced it just before the move, that good file is put back.
async fn move_aside(project: &Project<'_>, role: Role, path: &str) -> Result<Outcome> {
    let io = project.io;
    if !is_still_wrong(io, role, path).await {
        return Ok(Outcome::NoLongerWrong);
    }
    let aside = aside_path(project, path).await?;
    temp::rename(io, path, &aside, Durability::Flushed).await.map_err(|error| error.at(path))?;
    project.flush(SET_ASIDE).await;
    if is_still_wrong(io, role, &aside).await {
        return Ok(Outcome::Done { kept_at: Some(aside) });
    }
    if io.lstat(path).await?.is_none() {
        temp::rename(io, &aside, path, Durability::Flushed).await?;
    }
    Ok(Outcome::NoLongerWrong)
}

/// Gives a file a second name in `state/set-aside/`, or a copy where there are no hard links.
async fn keep(project: &Project<'_>, path: &str) -> Result<String> {
    let (io, aside) = (project.io, aside_path(project, path).await?);
    if io.log_err(io.link(path, &aside).await).is_none() {
        let (source, stat) = io.open_regular(path, Access::Read, 0).await?;
        let copy = io.open(&aside, Access::Create, stat.mode).await?;
        copy.copy_from(io, &source, 0, stat.size).await?;
        copy.flush(io).await?;
    }
    project.flush(SET_ASIDE).await;
    Ok(aside)
}

async fn clean_log(project: &Project<'_>, path: &str) -> Result<Outcome> {
    let io = project.io;
    let mut tx = Transaction::new(project, log::RESOURCE, Shape::File, Make::BelowRoot);
    transact!(tx, async {
        let Some(stat) = io.lstat(path).await?.filter(|stat| stat.kind == Kind::File) else {
            return Ok(Outcome::NoLongerWrong);
        };
        let excerpt = log::read(project, RECENT_ENTRIES, &Query::default()).await?;
        if excerpt.damaged_lines == 0 {
            return Ok(Outcome::NoLongerWrong);
        }
        let lines: String = excerpt.entries.iter().flat_map(|entry| [entry.text(), "\n"]).collect();
        let kept_at = Some(keep(project, path).await?);
        let mut draft = tx.draft(Content::Bytes(lines.as_bytes()), Some((path, &stat))).await?;
        draft.flush(io).await?;
        tx.commit(draft, path).await.map(|()| Outcome::Done { kept_at })
    })
}

async fn clear_failures(project: &Project<'_>, path: &str) -> Result<Outcome> {
    let mut tx = Transaction::new(project, pause::RESOURCE, Shape::Folder, Make::BelowRoot);
    transact!(tx, async {
        let still = reviews::count_left_behind(project).await.is_some();
        if still {
            tx.remove(path).await?;
        }
        Result::Ok(Outcome::done_if(still))
    })
}
