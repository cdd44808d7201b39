//! What a power cut leaves: each file and folder as it was at its last flush.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use codex_pair_core::sys::locked;

/// What a power cut does to names that were not flushed. File systems differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    /// They are lost.
    Lost,
    /// They reached the disk, ahead of their files' content.
    Kept,
}

#[derive(Clone)]
pub(crate) enum Image {
    File(Vec<u8>),
    Folder(BTreeMap<String, Durable>),
    Link(String),
}

/// One inode on the platter. It outlives its names, since a folder that was not flushed still has them.
#[derive(Clone)]
pub(crate) struct Durable(Arc<Mutex<Image>>);

impl Durable {
    pub(crate) fn new(image: Image) -> Self {
        Self(Arc::new(Mutex::new(image)))
    }

    pub(crate) fn set(&self, image: Image) {
        *locked(&self.0) = image;
    }

    /// Everything at and below `path`, each folder before what it holds.
    pub(crate) fn walk(&self, path: &str) -> Vec<(String, Image)> {
        let image = locked(&self.0).clone();
        let mut found = vec![(path.to_owned(), image.clone())];
        if let Image::Folder(children) = image {
            found.extend(children.iter().flat_map(|(name, child)| child.walk(&format!("{path}/{name}"))));
        }
        found
    }
}
