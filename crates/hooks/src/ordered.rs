//! A map whose keys are JSON strings, however they are spelled, in the order in which they first came.

use std::collections::BTreeMap;

use codex_pair_core::json::{Json, Object, Raw, ToJson};

pub(crate) struct Ordered<T> {
    positions: BTreeMap<Vec<u8>, usize>,
    entries: Vec<(Raw, T)>,
}

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self { positions: BTreeMap::new(), entries: Vec::new() }
    }
}

impl<T> Ordered<T> {
    /// The value of `key`, which starts as `initial`.
    pub(crate) fn entry(&mut self, key: Json<'_>, initial: T) -> &mut T {
        let next = self.entries.len();
        let at = *self.positions.entry(key.string_bytes().unwrap_or_default()).or_insert(next);
        if at == next {
            self.entries.push((key.to_raw(), initial));
        }
        &mut self.entries[at].1
    }

    pub(crate) fn get(&self, key: Json<'_>) -> Option<&T> {
        self.positions.get(&key.string_bytes()?).map(|&at| &self.entries[at].1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Json<'_>, &T)> {
        self.entries.iter().map(|(key, value)| (Json::trusted(&key.0), value))
    }
}

impl<T: ToJson> ToJson for Ordered<T> {
    fn write_json(&self, out: &mut String) {
        let mut object = Object::new();
        self.iter().for_each(|(key, value)| object.push(&key, value));
        object.write_json(out);
    }
}
