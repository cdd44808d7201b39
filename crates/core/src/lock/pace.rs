//! How long a waiter sleeps between two listings of the lock's folder.
//!
//! Listings take processor time from the holder, so the further back a waiter is, the longer it sleeps.

use super::survey::{LAPSE_MS, STARVED_MS};
use crate::sys::Io;

/// A waiter cannot renew its ticket while it sleeps, so it has to wake before the ticket lapses.
const MAX_PAUSE_MS: u64 = LAPSE_MS * 3 / 5;

/// A look that takes longer than this, with the wait for a processor before it, means an overloaded machine.
const SLOW_LOOK_MS: u64 = 20;
const MAX_OVERLOAD_PAUSE_MS: u64 = 2000;

/// What a waiter has seen so far.
#[derive(Default)]
pub(super) struct Pace {
    /// When the queue ahead was longest, and how long it was then. From that comes the queue's speed.
    longest: Option<(u64, u64)>,
    /// How long it had been awake at its last pause, and how much of that the look before it took.
    awake_ms: u64,
    look_ms: u64,
}

impl Pace {
    /// The least pause for a waiter that has been awake for `awake_ms` in all.
    ///
    /// On an overloaded machine tickets lapse, so that everyone seems to be first and looks all the time, and the
    /// holder hardly gets to run. One slow look may be a freeze, but after two the waiter backs off.
    pub(super) fn overload_pause(&mut self, io: &Io, awake_ms: u64) -> u64 {
        let look_ms = awake_ms.saturating_sub(std::mem::replace(&mut self.awake_ms, awake_ms));
        let excess_ms =
            look_ms.min(std::mem::replace(&mut self.look_ms, look_ms)).saturating_sub(SLOW_LOOK_MS);
        let most = (excess_ms * 32).min(MAX_OVERLOAD_PAUSE_MS);
        if most == 0 { 0 } else { most / 2 + u64::from(io.random()) % (most / 2) }
    }

    /// The pause in milliseconds for a waiter that began at `since`, and has `ahead` others before it.
    pub(super) fn next_pause(&mut self, io: &Io, since: u64, ahead: u64) -> u64 {
        let now = io.now();
        let (then, before) = self.longest.filter(|&(_, before)| before >= ahead).unwrap_or((now, ahead));
        self.longest = Some((then, before));
        // Once others yield to the first waiter, the lock is idle while it sleeps, so it looks every millisecond.
        let waited = now.saturating_sub(since);
        let at_head = if waited >= STARVED_MS { 1 } else { 2 + waited / 8 };
        // Sleep for half the time that the queue will take at its speed so far, but not long if it is short.
        let half_way = now.saturating_sub(then) * ahead / (2 * (before - ahead + 1));
        let least = half_way.min(ahead.pow(2)).min(MAX_PAUSE_MS * 2 / 3);
        1 + least + u64::from(io.random()) % (at_head + 2 * ahead).min(MAX_PAUSE_MS / 3)
    }
}
