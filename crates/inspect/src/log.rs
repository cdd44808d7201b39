//! The log, filtered as a person asks for it.

use codex_pair_core::format::Json;
use codex_pair_core::state::Project;
use codex_pair_core::state::log::{Matcher, Query};
use codex_pair_core::sys::path;

use crate::paths::real_folder;
pub use crate::plugin::FAILED_VERDICTS;

/// Which entries to show.
pub struct Filter {
    /// The earliest `timestamp`, in epoch milliseconds.
    pub since: Option<f64>,
    /// The absolute paths that the person may have meant.
    pub files: Option<Vec<String>>,
}

impl Matcher for Filter {
    async fn matches(&self, project: &Project<'_>, entry: Json<'_>) -> bool {
        self.is_of_file(project, entry).await
            && Query { since: self.since, file: None }.matches(project, entry).await
    }
}

impl Filter {
    async fn is_of_file(&self, project: &Project<'_>, entry: Json<'_>) -> bool {
        let Some(files) = &self.files else { return true };
        let Some(logged) = entry.get("file").and_then(Json::string) else { return false };
        let logged = path::follow(&project.root, &logged);
        for meant in files.iter().filter(|meant| path::name(meant) == path::name(&logged)) {
            if real_folder(project.io, meant).await == real_folder(project.io, &logged).await {
                return true;
            }
        }
        false
    }
}
