//! How long a waiter sleeps between two listings of the lock's folder.
//!
//! Listings take processor time from the holder, so the further back a waiter is, the longer it sleeps.

use super::survey::{LAPSE_MS, STARVED_MS};
use crate::sys::Io;

/// A waiter cannot renew its ticket while it sleeps, so it has to wake before the ticket lapses.
const MAX_PAUSE_MS: u64 = LAPSE_MS * 3 / 5;

/// When the queue ahead of a waiter was longest, and how long it was then. From that comes the queue's speed.
#[derive(Default)]
pub(super) struct Pace(Option<(u64, u64)>);

impl Pace {
    /// The pause in milliseconds for a waiter that began at `since`, and has `ahead` others before it.
    pub(super) fn next_pause(&mut self, io: &Io, since: u64, ahead: u64) -> u64 {
        let now = io.now();
        let (then, before) = self.0.filter(|&(_, before)| before >= ahead).unwrap_or((now, ahead));
        self.0 = Some((then, before));
        // Once others yield to the first waiter, the lock is idle while it sleeps, so it looks every millisecond.
        let waited = now.saturating_sub(since);
        let at_head = if waited >= STARVED_MS { 1 } else { 2 + waited / 8 };
        // Sleep for half the time that the queue will take at its speed so far, but not long if it is short.
        let half_way = now.saturating_sub(then) * ahead / (2 * (before - ahead + 1));
        let least = half_way.min(ahead.pow(2)).min(MAX_PAUSE_MS * 2 / 3);
        1 + least + u64::from(io.random()) % (at_head + 2 * ahead).min(MAX_PAUSE_MS / 3)
    }
}
