//! Keeping a folder of disposable files small, with a bounded amount of work for each call.

use std::sync::Mutex;

use serde::Serialize;
use ts_rs::TS;

use crate::owner::Tag;
use crate::sys::{Io, Kind, Result, if_present, locked, path};

const DEFAULT_MAX_ENTRIES: usize = 1000;

/// What to remove, and how much work to put into it.
#[derive(Clone, Debug)]
pub struct SweepOptions {
    /// Files older than this go.
    pub max_age_ms: Option<f64>,
    /// The oldest files go until this many are left.
    pub max_files: Option<usize>,
    /// How many files one sweep looks at. It looks at more where `max_files` needs that.
    pub max_entries: Option<usize>,
    /// How many files one sweep removes.
    pub max_removals: usize,
    /// Only names with one of these beginnings count. `None` is every name.
    pub prefixes: Option<Vec<String>>,
    /// Only names with one of these endings count. `None` is every name.
    pub suffixes: Option<Vec<String>>,
    /// The chance that the sweep runs at all.
    pub probability: f64,
}

impl Default for SweepOptions {
    fn default() -> Self {
        Self {
            max_age_ms: None,
            max_files: None,
            max_entries: None,
            max_removals: 200,
            prefixes: None,
            suffixes: None,
            probability: 1.0,
        }
    }
}

/// What a sweep did.
#[derive(Clone, Copy, Debug, Default, Serialize, TS)]
pub struct Swept {
    /// Whether it ran.
    pub sampled: bool,
    /// How many files it looked at.
    pub scanned: usize,
    /// How many it removed.
    pub removed: usize,
}

/// The last name that a bounded sweep looked at, for the folders that one thread swept most recently.
#[derive(Default)]
pub struct SweepCursors(Mutex<Vec<(String, String)>>);

/// Sweeps the regular files of `folder`. It never follows a link in it, nor enters a folder.
pub async fn sweep(io: &Io, folder: &str, options: SweepOptions, cursors: &SweepCursors) -> Result<Swept> {
    sweep_matching(io, folder, options, cursors, |_| true).await
}

/// Like [`sweep`], for the files whose names `is_ours` accepts.
pub(super) async fn sweep_matching(
    io: &Io,
    folder: &str,
    options: SweepOptions,
    cursors: &SweepCursors,
    is_ours: fn(&str) -> bool,
) -> Result<Swept> {
    if !io.chance(options.probability) {
        return Ok(Swept::default());
    }
    let mut files = Vec::new();
    for entry in if_present(io.list(folder).await)?.unwrap_or_default() {
        let has_any = |affixes: &Option<Vec<String>>, has: fn(&str, &str) -> bool| {
            affixes.as_ref().is_none_or(|affixes| affixes.iter().any(|affix| has(&entry.name, affix)))
        };
        let wanted = has_any(&options.prefixes, |name, start| name.starts_with(start))
            && has_any(&options.suffixes, |name, end| name.ends_with(end));
        // Removing a lock file would let a second process in beside its holder.
        let is_lock =
            entry.name.ends_with(".lock") || (folder.ends_with(".claims") && Tag::of(&entry).is_some());
        if wanted && is_ours(&entry.name) && entry.kind == Kind::File && !is_lock {
            files.push(path::join(folder, &entry.name));
        }
    }
    let size = window_size(&options, files.len());
    let window = next_window(io, cursors, folder, files, size);
    let oldest_first = by_age(io, &window).await;

    // Each of these has `max_files` newer ones in the window alone, so none is among the folder's newest.
    let surplus = options.max_files.map_or(0, |max| oldest_first.len().saturating_sub(max));
    let cutoff = options.max_age_ms.map_or(f64::NEG_INFINITY, |age| io.now() as f64 - age);
    let mut removed = 0;
    for (rank, (modified_ms, file)) in oldest_first.into_iter().enumerate().take(options.max_removals) {
        if rank < surplus || modified_ms < cutoff {
            removed += usize::from(io.log_err(io.unlink(file).await) == Some(true));
        }
    }
    Ok(Swept { sampled: true, scanned: window.len(), removed })
}

/// The files that are still there, oldest first, with their mtimes.
pub(crate) async fn by_age<'a>(io: &Io, files: &'a [String]) -> Vec<(f64, &'a String)> {
    let stats = io.lstat_each(files).await.into_iter().map(|stat| io.log_err(stat).flatten());
    let mut aged: Vec<_> =
        stats.zip(files).filter_map(|(stat, file)| Some((stat?.modified_ms, file))).collect();
    aged.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(other.1)));
    aged
}

/// How many of a folder's `total` files to look at. Only a window larger than `max_files` can show that a file is
/// past that count.
fn window_size(options: &SweepOptions, total: usize) -> usize {
    let max_files = options.max_files.filter(|&max_files| total > max_files).unwrap_or(0);
    match options.max_entries {
        Some(max_entries) if max_entries > max_files || max_entries == 0 => max_entries,
        max_entries => max_files.saturating_add(max_entries.unwrap_or(DEFAULT_MAX_ENTRIES)),
    }
}

/// The files to look at this time. Each sweep goes on where this thread's last one stopped, and a
/// thread's first starts anywhere, so that short-lived hooks reach every file too.
fn next_window(
    io: &Io,
    cursors: &SweepCursors,
    folder: &str,
    mut files: Vec<String>,
    size: usize,
) -> Vec<String> {
    const REMEMBERED_FOLDERS: usize = 16;
    if files.len() <= size {
        return files;
    }
    let mut cursors = locked(&cursors.0);
    let start = match cursors.iter().position(|(swept, _)| swept == folder).map(|at| cursors.remove(at)) {
        Some((_, last)) => files.partition_point(|file| *file <= last),
        None => io.random() as usize % files.len(),
    };
    let mut window = files.split_off(start);
    window.append(&mut files);
    window.truncate(size);
    if cursors.len() == REMEMBERED_FOLDERS {
        cursors.remove(0);
    }
    cursors.extend(window.last().map(|last| (folder.to_owned(), last.clone())));
    window
}
