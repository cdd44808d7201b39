//! The file that `why` was asked about, under any of its spellings.

use std::collections::BTreeSet;

use codex_pair_core::state::Project;
use codex_pair_core::state::layout::inflight_name;

use crate::paths::{Source, Sources};

pub(super) struct Subject<'a> {
    pub(super) source: &'a Source,
    pub(super) sources: Sources<'a>,
    /// Those met so far. A lock is named after the spelling that the agent used.
    spellings: BTreeSet<String>,
}

impl<'a> Subject<'a> {
    pub(super) async fn new(project: &Project<'a>, given: &str, source: &'a Source) -> Self {
        let spellings = BTreeSet::from([given.to_owned(), source.real.clone()]);
        Self { source, sources: Sources::new(project).await, spellings }
    }

    pub(super) async fn is(&mut self, file: &str) -> bool {
        if !self.spellings.contains(file) && self.sources.get(file).await.real == self.source.real {
            self.spellings.insert(file.to_owned());
        }
        self.spellings.contains(file)
    }

    /// Whether a lock or a record is about this file. Some do not name their file, and have only its lock's name.
    pub(super) async fn owns(&mut self, file: Option<&str>, lock_name: &str) -> bool {
        if let Some(file) = file
            && self.is(file).await
        {
            return true;
        }
        self.spellings.iter().any(|spelling| inflight_name(spelling.as_bytes()) == lock_name)
    }
}
