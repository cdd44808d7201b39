//! Values that outlive the call which made them. JavaScript knows each by an id.

use std::sync::Mutex;

use codex_pair_core::sys::locked;

/// The last id given out, and the values by their ids.
pub(crate) struct Kept<T>(Mutex<(u64, Vec<(u64, T)>)>);

impl<T> Kept<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    /// Keeps a value, and gives its id.
    pub(crate) fn add(&self, value: T) -> u64 {
        let (last_id, values) = &mut *locked(&self.0);
        *last_id += 1;
        values.push((*last_id, value));
        *last_id
    }

    /// Returns a value that was taken out.
    pub(crate) fn put_back(&self, id: u64, value: T) {
        locked(&self.0).1.push((id, value));
    }

    pub(crate) fn take(&self, id: u64) -> Option<T> {
        let values = &mut locked(&self.0).1;
        let at = values.iter().position(|&(kept, _)| kept == id)?;
        Some(values.remove(at).1)
    }

    pub(crate) fn take_all(&self) -> Vec<(u64, T)> {
        std::mem::take(&mut locked(&self.0).1)
    }

    /// What `read` gives for each value.
    pub(crate) fn map<R>(&self, read: impl Fn(&T) -> R) -> Vec<R> {
        locked(&self.0).1.iter().map(|(_, value)| read(value)).collect()
    }
}
