//! Reading the review log, from its end.

use serde::Serialize;
use ts_rs::TS;

use super::line::recover;
use crate::format::{Backwards, Encoding, Json, JsonBuf, lines, time};
use crate::state::layout::{LOG, Project};
use crate::sys::{File, Io, MAX_FILE_BYTES, Result};

/// Picks entries of the log.
pub trait Matcher {
    /// Whether `entry` is wanted.
    fn matches(&self, project: &Project<'_>, entry: Json<'_>) -> impl Future<Output = bool> + Send;
}

/// The entries of one file, or from one time on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The earliest `timestamp`, in epoch milliseconds.
    pub since: Option<f64>,
    /// The reviewed file, as the entries spell it.
    pub file: Option<Json<'a>>,
}

impl Matcher for Query<'_> {
    async fn matches(&self, project: &Project<'_>, entry: Json<'_>) -> bool {
        if self.file.is_some_and(|file| !entry.get("file").is_some_and(|logged| logged.same_scalar(file))) {
            return false;
        }
        let Some(since) = self.since else { return true };
        time::parse(project.io, entry.get("timestamp")).await.is_some_and(|time| time >= since)
    }
}

/// The entries that a query found.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    /// The matches, oldest first.
    pub entries: Vec<JsonBuf>,
    /// How many of the lines that were read held something other than whole entries.
    pub damaged_lines: u64,
}

/// The log's entries, newest first, with one chunk in memory.
pub struct Entries<'a> {
    io: &'a Io,
    log: Option<(File, Backwards)>,
    /// The entries of the last line that have not been given yet.
    pending: Vec<JsonBuf>,
    /// How many of the lines so far held something other than whole entries.
    pub damaged_lines: u64,
}

impl<'a> Entries<'a> {
    /// A missing log has none.
    pub async fn open(project: &Project<'a>) -> Result<Self> {
        let (io, path) = (project.io, project.path(LOG));
        let mut entries = Self { io, log: None, pending: Vec::new(), damaged_lines: 0 };
        if let Some((log, stat)) = io.open_to_read(&path).await? {
            let lines = match lines::encoding_of(io, &log).await? {
                Encoding::Utf8 => Backwards::new(stat.size),
                _ => Backwards::over(lines::read_wide(io, &log, stat.size, &path).await?),
            };
            entries.log = Some((log, lines));
        }
        Ok(entries)
    }

    /// The entry before the last one given.
    pub async fn next(&mut self) -> Result<Option<JsonBuf>> {
        while self.pending.is_empty()
            && let Some((log, lines)) = &mut self.log
            && let Some(line) = lines.next(self.io, log).await?
        {
            // Of a huge line only the end is read: that is where an entry after a block of NULs would be.
            let start = line.start.max(line.end.saturating_sub(MAX_FILE_BYTES));
            let bytes = lines.bytes(self.io, log, start..line.end).await?;
            let damaged = recover(&bytes, &mut |entry| self.pending.push(entry.to_buf()));
            self.damaged_lines += u64::from(damaged || start > line.start);
        }
        Ok(self.pending.pop())
    }
}

/// The newest `limit` entries that match.
pub async fn read(project: &Project<'_>, limit: usize, wanted: &impl Matcher) -> Result<Excerpt> {
    let (mut log, mut entries) = (Entries::open(project).await?, Vec::new());
    while entries.len() < limit
        && let Some(entry) = log.next().await?
    {
        if wanted.matches(project, entry.as_json()).await {
            entries.push(entry);
        }
    }
    entries.reverse();
    Ok(Excerpt { entries, damaged_lines: log.damaged_lines })
}
