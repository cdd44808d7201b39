//! Projects inside a project, as in a monorepo. Each has its own state, and the stop gate blocks on them too.

use std::collections::VecDeque;

use codex_pair_core::state::Project;
use codex_pair_core::state::layout::{CONTEXT, ROOT};
use codex_pair_core::sys::{Kind, path};
use serde::Serialize;
use ts_rs::TS;

/// Bounds the time in a huge tree. The folders nearest to the top are searched first.
pub(crate) const MAX_FOLDERS: usize = 10_000;
const NOT_SEARCHED: [&str; 3] = [".git", "node_modules", ROOT];

/// The projects below one.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Nested {
    /// Their top folders, nearest first.
    pub(crate) projects: Vec<String>,
    /// `false` if the search stopped at its limit.
    pub(crate) is_complete: bool,
}

/// Searches the folders of `project`. It follows no link.
pub async fn find(project: &Project<'_>) -> Nested {
    let (io, top) = (project.io, project.top());
    let (mut projects, mut queue) = (Vec::new(), VecDeque::from([top.to_owned()]));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = queue.pop_front() else { break };
        for entry in io.log_unless_absent(io.list(&folder).await).unwrap_or_default() {
            if entry.name == ROOT
                && folder != top
                && let Ok(Some(_)) = io.stat(&Project::new(io, &folder).path(CONTEXT)).await
            {
                projects.push(folder.clone());
            } else if entry.kind == Kind::Folder && !NOT_SEARCHED.contains(&&*entry.name) {
                queue.push_back(path::join(&folder, &entry.name));
            }
        }
    }
    Nested { projects, is_complete: queue.is_empty() }
}
