//! A linked git worktree has no `.codex-pair/` of its own if git ignores that folder.

use codex_pair_core::format::text;
use codex_pair_core::state::plugin::find_marker_dir;
use codex_pair_core::sys::{Io, Kind, path};
use serde::Serialize;
use ts_rs::TS;

use crate::paths::relative;

/// A project that a linked worktree lacks.
#[derive(Serialize, TS)]
pub struct MissingProject {
    /// Its top folder in the main checkout.
    pub(crate) main: String,
    /// The same folder in the worktree.
    pub(crate) here: String,
}

/// The project that `folder` would be in, were it in the main checkout and not in a linked worktree.
pub async fn missing_project(io: &Io, folder: &str) -> Option<MissingProject> {
    let mut top = folder;
    let (dot_git, stat) = loop {
        let dot_git = path::join(top, ".git");
        match io.stat(&dot_git).await {
            Ok(Some(stat)) => break (dot_git, stat),
            _ => top = path::parent(top)?,
        }
    };
    if stat.kind != Kind::File {
        return None;
    }
    let private =
        path::follow(&dot_git, text::read(io, &dot_git).await.ok()??.strip_prefix("gitdir:")?.trim());
    // A submodule has no such file.
    let pointer = path::join(&private, "commondir");
    let common = io.real_path(&path::follow(&pointer, text::read(io, &pointer).await.ok()??.trim())).await;
    let checkout = path::parent(&common).filter(|_| path::name(&common) == ".git")?;

    let counterpart = below(checkout, &relative(top, folder));
    let main = find_marker_dir(io, &counterpart, checkout).await?;
    Some(MissingProject { main: main.to_owned(), here: below(top, &relative(checkout, main)) })
}

fn below(folder: &str, way: &str) -> String {
    if way.is_empty() { folder.to_owned() } else { path::join(folder, way) }
}
