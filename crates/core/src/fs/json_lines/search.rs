//! Finding a cursor's place in a file that may have been trimmed, rewritten or replaced.
//!
//! The place is at the end of a *run*: neighbouring lines of the file that the cursor remembers, in the same
//! order. A run may lack some of the remembered lines, since those may have been removed. In doubt there is
//! no place, and the caller reads from the start and says so, because a skipped entry is worse than a repeated one.

use std::ops::ControlFlow;

use super::cursor::{Cursor, Digest, REMEMBERED_LINES};
use super::source::{Source, is_blank};
use crate::format::lines::Line;
use crate::sys::{Io, Result};

/// The cursor's lines, if this is the same file and they are still where they were.
pub(super) async fn unmoved_lines(
    io: &Io,
    source: &Source,
    cursor: &Cursor,
) -> Result<Option<Vec<(u64, Digest)>>> {
    if cursor.offset > source.size || cursor.file != Some(source.digest(cursor.offset)) {
        return Ok(None);
    }
    let found = source.digests(io, cursor.start..cursor.offset).await?;
    Ok(found.iter().map(|(_, digest)| digest).eq(&cursor.lines).then_some(found))
}

/// A line of the file that the cursor remembers.
struct Match {
    /// How many lines come before it, not counting blank ones.
    index: u64,
    digest: Digest,
    start: u64,
    next: u64,
}

/// Searches the whole file for the offset after the cursor's lines.
pub(super) async fn find_place(io: &Io, source: &Source, cursor: &Cursor) -> Result<Option<u64>> {
    let (mut matches, mut index) = (Vec::new(), 0);
    let mut compare = |line: Line<'_>| {
        if !is_blank(&line) {
            let text = line.text.unwrap_or_default();
            let digest = cursor.lines.iter().any(|known| known.fits(text)).then(|| Digest::of(text));
            if let Some(digest) = digest.filter(|digest| cursor.lines.contains(digest)) {
                matches.push(Match { index, digest, start: line.start, next: line.next });
            }
            index += 1;
        }
        ControlFlow::Continue(())
    };
    source.scan(io, 0..source.size, &mut compare).await?;
    Ok(place_among(&matches, cursor))
}

fn place_among(matches: &[Match], cursor: &Cursor) -> Option<u64> {
    let known = &cursor.lines[..];
    // How many matches lie before the place, and the run that proves it.
    let (mut end, mut proof) = (None, None);
    for (at, first) in matches.iter().enumerate() {
        // Only the start of the file can have lost the older remembered lines. And a run in the middle must be
        // able to have had lines before it, and no more than now: otherwise they are new, and we would skip them.
        let beginnings = match first.index {
            0 => known.len(),
            _ => usize::from(known.len() == REMEMBERED_LINES && first.start <= cursor.start),
        };
        for skipped in (0..beginnings).filter(|&skipped| known[skipped] == first.digest) {
            let (run, has_newest) = run_at(&matches[at..], &known[skipped..]);
            let is_proof = is_proof(run);
            if (is_proof || has_newest) && *end.get_or_insert(at + run.len()) != at + run.len() {
                // The lines repeat, so that they fit in two places.
                return None;
            }
            proof = proof.or(is_proof.then_some(run));
        }
    }
    let (run, later) = (proof?, &matches[end?..]);
    // A remembered line that was moved behind the run would come again unannounced.
    let was_moved = |line: &Match| run.iter().all(|kept| kept.digest != line.digest);
    run.last().filter(|_| !later.iter().any(was_moved)).map(|last| last.next)
}

/// The run that both lists start with, and whether it ends in the last of `known`.
fn run_at<'a>(matches: &'a [Match], mut known: &[Digest]) -> (&'a [Match], bool) {
    let mut len = 0;
    while let Some(line) = matches.get(len).filter(|line| line.index == matches[0].index + len as u64)
        && let Some(position) = known.iter().position(|&digest| digest == line.digest)
    {
        (len, known) = (len + 1, &known[position + 1..]);
    }
    (&matches[..len], known.is_empty())
}

/// Unrelated files share a header or a common line, so it takes two different lines.
/// In the middle of a file it takes three, since a mistake there skips all that comes before.
fn is_proof(run: &[Match]) -> bool {
    let is_new = |&at: &usize| run[..at].iter().all(|earlier| earlier.digest != run[at].digest);
    (0..run.len()).filter(is_new).count() >= if run[0].index == 0 { 2 } else { 3 }
}
