//! What a waiter sees in the locks folder, and whom it evicts.

use crate::owner::Tag;
use crate::owner::orphans::{clear_if_orphan, remove_entry};
use crate::sys::{Io, Result, Stopwatch};

/// How long a waiter watches a claim of a live process before it takes that process for frozen.
const FROZEN_MS: u64 = 1000;

/// Our place in the queue, according to one listing.
pub(super) enum Position {
    /// Ours is the only claim on the resource.
    Holding,
    /// Ours is the oldest, and the others will go.
    Next,
    /// Someone has waited longer.
    Behind,
    /// No one has waited longer, and ours is not there: withdrawn or evicted.
    Unlisted,
}

/// The other claims on one resource, and since when we have been watching each.
pub(super) struct Rivals<'a> {
    folder: &'a str,
    watched: Vec<(Tag, u64)>,
    tidied: bool,
}

impl<'a> Rivals<'a> {
    pub(super) fn new(folder: &'a str) -> Self {
        Self { folder, watched: Vec::new(), tidied: false }
    }

    /// Lists the folder and evicts the dead and the frozen. `clock` has run since we began to wait.
    pub(super) async fn check(&mut self, io: &Io, ours: &Tag, clock: &Stopwatch) -> Result<Position> {
        let watched = std::mem::take(&mut self.watched);
        let tidy = !std::mem::replace(&mut self.tidied, true);
        let mut listed = false;
        // A rival is timed from the end of one listing to the start of another. If we are frozen during a
        // listing, that time is then not counted against a claim which may since have gone.
        let (before_ms, entries) = (clock.elapsed_ms(io), io.list(self.folder).await?);
        let after_ms = clock.elapsed_ms(io);
        for entry in entries {
            match Tag::of(&entry) {
                Some(tag) if tag == *ours => listed = true,
                Some(tag) if tag.label == ours.label => {
                    let first_seen = watched.iter().find(|(known, _)| *known == tag).map(|&(_, at)| at);
                    let stuck = match first_seen {
                        None => tag.owner.is_pid_gone(io).await,
                        Some(at) => before_ms - at >= FROZEN_MS || tag.is_dead(io).await,
                    };
                    if !(stuck && remove_entry(io, self.folder, &entry).await?) {
                        self.watched.push((tag, first_seen.unwrap_or(after_ms)));
                    }
                }
                _ if tidy => clear_if_orphan(io, self.folder, &entry).await,
                _ => {}
            }
        }
        Ok(match listed {
            _ if self.watched.iter().any(|(rival, _)| rival.is_older_than(ours)) => Position::Behind,
            false => Position::Unlisted,
            true if self.watched.is_empty() => Position::Holding,
            true => Position::Next,
        })
    }
}
