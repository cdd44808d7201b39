//! What one thread remembers about the inflight locks that it has asked for.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::owner::Witness;
use crate::sys::locked;

/// Every lock that a thread has asked for, by path, with its hold on those that it has now.
#[derive(Default)]
pub struct Requests(Mutex<BTreeMap<String, Option<Hold>>>);

/// A lock that a thread has taken and not yet released.
pub(super) struct Hold {
    /// Others take the holder for dead once this is dropped.
    pub(super) _witness: Option<Witness>,
}

impl Requests {
    /// A refusal leaves an earlier hold as it is: a lock is refused to its own holder too.
    pub(super) fn insert(&self, path: String, hold: Option<Hold>) {
        let mut requests = locked(&self.0);
        let slot = requests.entry(path).or_default();
        if hold.is_some() {
            *slot = hold;
        }
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        locked(&self.0).contains_key(path)
    }

    pub(super) fn held_paths(&self) -> Vec<String> {
        locked(&self.0).iter().filter(|(_, hold)| hold.is_some()).map(|(path, _)| path.clone()).collect()
    }

    pub(super) fn end_hold(&self, path: &str) {
        if let Some(hold) = locked(&self.0).get_mut(path) {
            *hold = None;
        }
    }
}
