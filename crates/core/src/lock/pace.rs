//! How long a waiter sleeps. Its listings take the processor from the holder, so those far back look seldom.

use super::survey::{LAPSE_MS, STARVED_MS};
use crate::sys::Io;

/// A ticket is renewed at each look after a long pause, and must not lapse in between.
const MAX_PAUSE_MS: u64 = LAPSE_MS * 3 / 5;

/// When a waiter first looked, and the most that it has seen ahead of it.
#[derive(Default)]
pub(super) struct Pace(Option<(u64, u64)>);

impl Pace {
    /// For one who has waited since `since`, and now has `ahead` others before it.
    pub(super) fn next_pause(&mut self, io: &Io, since: u64, ahead: u64) -> u64 {
        let now = io.now();
        let (then, before) = self.0.filter(|&(_, before)| before >= ahead).unwrap_or((now, ahead));
        self.0 = Some((then, before));
        // The head of the line looks every millisecond once the lock will be kept for it.
        let waited = now.saturating_sub(since);
        let at_head = if waited >= STARVED_MS { 1 } else { 2 + waited / 8 };
        // Half of the time that the line will take at its speed so far, and no more than its length suggests.
        let half_way = now.saturating_sub(then) * ahead / (2 * (before - ahead + 1));
        let least = half_way.min(ahead.pow(2)).min(MAX_PAUSE_MS * 2 / 3);
        1 + least + u64::from(io.random()) % (at_head + 2 * ahead).min(MAX_PAUSE_MS / 3)
    }
}
