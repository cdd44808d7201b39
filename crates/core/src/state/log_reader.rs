//! Reading the review log, from its end.

use super::layout::LOG;
use super::{Project, log_line};
use crate::json::{Json, Object, Raw, ToJson};
use crate::lines::{self, Backwards};
use crate::text::Encoding;
use crate::{MAX_FILE_BYTES, Result, time};

/// Which entries to read.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// How many of the newest matches.
    pub limit: u64,
    /// The earliest `timestamp`, in epoch milliseconds.
    ///
    /// Only JavaScript can read every spelling of a date. An entry with another spelling than ours
    /// is passed on for the caller to judge, and does not count towards `limit`.
    pub since: Option<u64>,
    /// The reviewed file.
    pub file: Option<Json<'a>>,
}

/// A stretch at the end of the log.
#[derive(Debug, Default)]
pub struct Excerpt {
    /// The matches, oldest first.
    pub entries: Vec<Raw>,
    /// How many of the lines that were read held something other than whole entries.
    pub damaged_lines: u64,
}

impl ToJson for Excerpt {
    fn write_json(&self, out: &mut String) {
        Object::new()
            .with("entries", &self.entries)
            .with("damagedLines", &self.damaged_lines)
            .write_json(out);
    }
}

/// The newest entries that match. A missing log has none.
pub async fn read(project: &Project<'_>, query: Query<'_>) -> Result<Excerpt> {
    let (io, path) = (project.io, project.path(LOG));
    let mut excerpt = Excerpt::default();
    let Some((log, stat)) = io.open_to_read(&path).await? else { return Ok(excerpt) };
    let mut lines = match lines::encoding(io, &log).await? {
        Encoding::Utf8 => Backwards::new(&log, stat.size),
        _ => Backwards::over(&log, lines::read_wide(io, &log, &stat, &path).await?),
    };
    let since = query.since.map(time::iso);
    let mut certain = 0;
    while certain < query.limit
        && let Some(line) = lines.next(io).await?
    {
        // Of a huge line only the end is read: that is where an entry after a block of NULs would be.
        let start = line.start.max(line.end.saturating_sub(MAX_FILE_BYTES));
        let first_of_line = excerpt.entries.len();
        let damaged = log_line::recover(&lines.bytes(io, start..line.end).await?, &mut |entry| {
            if let Some(is_certain) = matches(entry, query.file, since.as_deref()) {
                certain += u64::from(is_certain);
                excerpt.entries.push(entry.to_raw());
            }
        });
        excerpt.entries[first_of_line..].reverse();
        excerpt.damaged_lines += u64::from(damaged || start > line.start);
    }
    excerpt.entries.reverse();
    Ok(excerpt)
}

/// `None` if the entry does not match, else whether it is certain to.
fn matches(entry: Json<'_>, file: Option<Json<'_>>, since: Option<&str>) -> Option<bool> {
    if file.is_none() && since.is_none() {
        return Some(true);
    }
    let entry = entry.members();
    if let Some(file) = file {
        entry.get("file").filter(|logged| logged.roughly_same(file))?;
    }
    let Some(since) = since else { return Some(true) };
    match entry.get("timestamp")?.string() {
        Some(timestamp) if time::is_iso(&timestamp) => (*timestamp >= *since).then_some(true),
        _ => Some(false),
    }
}
