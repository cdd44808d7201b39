//! Keeping a folder of disposable files small, with a bounded amount of work for each call.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::error::if_present;
use crate::host::Kind;
use crate::json::{Object, ToJson};
use crate::session::lock;
use crate::{Io, Result, path};

/// What to remove, and how much work to put into it.
#[derive(Clone, Copy, Debug)]
pub struct SweepOptions<'a> {
    /// Files older than this go.
    pub max_age_ms: Option<f64>,
    /// The oldest files go until this many are left.
    pub max_files: Option<usize>,
    /// How many files one sweep looks at.
    pub max_entries: usize,
    /// How many files one sweep removes.
    pub max_removals: usize,
    /// Only names with one of these endings count. `None` is every name.
    pub suffixes: Option<&'a [&'a str]>,
    /// The chance that the sweep runs at all.
    pub probability: f64,
}

impl Default for SweepOptions<'_> {
    fn default() -> Self {
        Self {
            max_age_ms: None,
            max_files: None,
            max_entries: 1000,
            max_removals: 200,
            suffixes: None,
            probability: 1.0,
        }
    }
}

/// What a sweep did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Swept {
    /// Whether it ran.
    pub sampled: bool,
    /// How many files it looked at.
    pub scanned: usize,
    /// How many it removed.
    pub removed: usize,
}

impl ToJson for Swept {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("sampled", &self.sampled)
            .with("scanned", &self.scanned)
            .with("removed", &self.removed)
            .write_json(out);
    }
}

/// Sweeps the regular files of `folder`. It never follows a link in it, nor enters a folder.
pub async fn sweep(io: &Io, folder: &str, options: SweepOptions<'_>) -> Result<Swept> {
    if !io.chance(options.probability) {
        return Ok(Swept::default());
    }
    let mut files = Vec::new();
    for entry in if_present(io.list(folder).await)?.unwrap_or_default() {
        let wanted =
            options.suffixes.is_none_or(|suffixes| suffixes.iter().any(|end| entry.name.ends_with(end)));
        if wanted && entry.kind == Kind::File {
            files.push(path::join(folder, &entry.name));
        }
    }
    let total = files.len();
    let window = next_window(io, folder, files, options.max_entries);
    let mut oldest_first = by_age(io, &window).await;

    let surplus = options.max_files.map_or(0, |max| surplus(oldest_first.len(), window.len(), total, max));
    let cutoff = options.max_age_ms.map_or(f64::NEG_INFINITY, |age| io.now() as f64 - age);
    let (mut tried, mut removed) = (0, 0);
    while tried < options.max_removals
        && let Some(Reverse((modified_us, index))) = oldest_first.pop()
        && (tried < surplus || (modified_us as f64) < cutoff * 1000.0)
    {
        tried += 1;
        removed += usize::from(io.hide(io.unlink(&window[index]).await) == Some(true));
    }
    Ok(Swept { sampled: true, scanned: window.len(), removed })
}

/// The files that are still there, oldest first: each one's mtime in microseconds, and its index.
pub(crate) async fn by_age(io: &Io, files: &[String]) -> BinaryHeap<Reverse<(i64, usize)>> {
    let mut heap = BinaryHeap::new();
    for (index, stat) in io.lstat_each(files).await.into_iter().enumerate() {
        if let Some(Some(stat)) = io.hide(stat) {
            heap.push(Reverse(((stat.modified_ms * 1000.0) as i64, index)));
        }
    }
    heap
}

/// How many of the oldest of the files `seen` in a window are past `max_files`.
fn surplus(seen: usize, window: usize, total: usize, max_files: usize) -> usize {
    if window == total || window > max_files {
        // Certain: each of them has that many newer ones in the window alone.
        return seen.saturating_sub(max_files);
    }
    // The window is too small to prove it of any file, so it gives up its share.
    (total.saturating_sub(max_files) as u64 * window as u64).div_ceil(total as u64) as usize
}

/// The files to look at this time. Each sweep goes on where this thread's last one stopped, and a
/// thread's first starts anywhere, so that short-lived hooks reach every file too.
fn next_window(io: &Io, folder: &str, mut files: Vec<String>, size: usize) -> Vec<String> {
    const REMEMBERED_FOLDERS: usize = 16;
    if files.len() <= size {
        return files;
    }
    let mut cursors = lock(&io.session.sweep_cursors);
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
