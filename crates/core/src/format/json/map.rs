//! A map whose keys are JSON strings, however they are spelled, in the order in which they first came.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use ts_rs::TS;

use super::value::{Json, JsonBuf};
use super::write::object;

/// An object as JavaScript sees it: a repeated key has its first place and its last value.
#[derive(Debug, TS)]
#[ts(type = "Record<string, T>", bound = "T: TS")]
pub struct Map<T>(IndexMap<Vec<u8>, (JsonBuf, T)>);

impl<T> Default for Map<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Map<T> {
    /// The value of `key`, which starts as `initial`.
    pub fn entry(&mut self, key: Json<'_>, initial: T) -> &mut T {
        &mut self.0.entry(key.string_bytes().unwrap_or_default()).or_insert_with(|| (key.to_buf(), initial)).1
    }

    /// Sets the value of `key`.
    pub fn insert(&mut self, key: Json<'_>, value: T) {
        self.0.insert(key.string_bytes().unwrap_or_default(), (key.to_buf(), value));
    }

    /// The value of `key`.
    pub fn get(&self, key: Json<'_>) -> Option<&T> {
        self.0.get(&key.string_bytes()?).map(|(_, value)| value)
    }

    /// Each value, to be changed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().map(|(_, value)| value)
    }

    /// A stable sort by the values.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.0.sort_by_key(|_, (_, value)| key(value));
    }

    /// Each key, as it was spelled, with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Json<'_>, &T)> {
        self.0.values().map(|(key, value)| (key.as_json(), value))
    }
}

impl<T: Serialize> Serialize for Map<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object(self.iter()).serialize(serializer)
    }
}
