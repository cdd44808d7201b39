//! Appending a line, and keeping some lines of a file.

use std::ops::Range;

use super::encoding::encoding_of;
use crate::format::text::Encoding;
use crate::sys::{File, Io, Result};

/// The lines to keep of a file, as runs of neighbours.
#[derive(Default)]
pub struct Kept(Vec<Range<u64>>);

impl Kept {
    /// Adds a line that comes before all those added so far.
    pub(crate) fn prepend(&mut self, line: Range<u64>) {
        match self.0.last_mut() {
            Some(run) if run.start == line.end + 1 => run.start = line.start,
            _ => self.0.push(line),
        }
    }

    /// Writes the lines of `source` to `target`, each with its newline.
    pub(crate) async fn copy(&self, io: &Io, source: &File, target: &File) -> Result<()> {
        for run in self.0.iter().rev() {
            target.copy_from(io, source, run.start, run.end).await?;
            target.write_all(io, b"\n").await?;
        }
        Ok(())
    }
}

/// How a file ends, which decides how to append to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The file is empty or ends in a newline.
    Clean,
    /// A crash or an editor left the last line open. The next must not be glued to it.
    Open,
    /// The file is UTF-16.
    Wide,
}

pub(crate) async fn ending(io: &Io, file: &File, size: u64) -> Result<Ending> {
    let last = file.read_at(io, size.saturating_sub(2), size.min(2) as usize).await?;
    if matches!(last[..], [] | [b'\n'] | [1..=255, b'\n']) {
        return Ok(Ending::Clean);
    }
    Ok(match encoding_of(io, file).await? {
        Encoding::Utf8 if last.ends_with(b"\n") => Ending::Clean,
        Encoding::Utf8 => Ending::Open,
        _ => Ending::Wide,
    })
}

/// Appends `line` in one write if the system allows, so that no other writer can get in between.
/// Gives the number of bytes added, and whether they went in one piece.
pub(crate) async fn append(io: &Io, file: &File, ending: Ending, line: &str) -> Result<(u64, bool)> {
    let bytes = [if ending == Ending::Clean { "" } else { "\n" }, line, "\n"].concat();
    let writes = file.write_all(io, bytes.as_bytes()).await?;
    Ok((bytes.len() as u64, writes == 1))
}
