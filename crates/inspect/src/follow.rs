//! Following the log through appends, rotations and deletions.

use codex_pair_core::state::Project;
use codex_pair_core::state::layout::LOG;
use codex_pair_core::state::log::Matcher;
use codex_pair_core::sys::{File, Io, Result, Stat};

pub use crate::new_entries::NewEntries;
use crate::new_entries::new_entries;

/// Of a log that is larger when it is opened, the start is left out.
const MAX_BACKLOG_BYTES: u64 = 16 << 20;

/// What a follower remembers from one read to the next.
#[derive(Default)]
pub struct Tail {
    file: Option<File>,
    stat: Option<Stat>,
    start: u64,
    content: Vec<u8>,
}

impl Tail {
    /// The newest `limit` matches among the entries that the last call did not see.
    pub async fn look(
        &mut self,
        project: &Project<'_>,
        limit: usize,
        wanted: &impl Matcher,
    ) -> Result<NewEntries> {
        let io = project.io;
        let (file, stat) = io.open_to_read(&project.path(LOG)).await?.unzip();
        let replaced = self.stat.map(|last| last.inode) != stat.map(|now| now.inode);
        let (mut seen, mut overrun) = (Vec::new(), false);
        // The new file is already in place, so nothing more will be appended to the old one.
        if let Some(old) = self.file.take().filter(|_| replaced) {
            seen = self.advance(io, &old, old.stat(io).await?.size, false).await?.entries;
        }
        match file.as_ref().zip(stat) {
            None => self.content.clear(),
            Some((file, now)) if stat != self.stat => {
                let mut found = self.advance(io, file, now.size, replaced).await?;
                seen.append(&mut found.entries);
                overrun = found.overrun;
            }
            Some(_) => {}
        }
        // An open file cannot be rotated on Windows, so there we rely on two reads overlapping.
        (self.file, self.stat) = (file.filter(|_| !io.is_windows()), stat);
        let mut entries = Vec::new();
        for entry in seen {
            if wanted.matches(project, entry.as_json()).await {
                entries.push(entry);
            }
        }
        Ok(NewEntries { entries: entries.split_off(entries.len().saturating_sub(limit)), overrun })
    }

    async fn advance(&mut self, io: &Io, file: &File, size: u64, replaced: bool) -> Result<NewEntries> {
        if replaced || size < self.start + self.content.len() as u64 {
            self.start = size.saturating_sub(MAX_BACKLOG_BYTES);
        }
        let now = file.read_at(io, self.start, (size - self.start) as usize).await?;
        Ok(new_entries(&std::mem::replace(&mut self.content, now), &self.content, replaced))
    }
}
