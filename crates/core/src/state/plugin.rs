//! Finding a project, and the version of the plugin that works on it.

use super::layout::{CONTEXT, Project};
use crate::format::{JsonBuf, json};
use crate::sys::{Io, path};

const MAX_FOLDERS: usize = 20;
const MANIFESTS: [&[&str]; 2] = [&["package.json"], &[".claude-plugin", "plugin.json"]];

/// The nearest folder at or above `start` that has opted in. The search ends at `home`.
pub async fn find_marker_dir<'a>(io: &Io, start: &'a str, home: &str) -> Option<&'a str> {
    let mut folder = start;
    for _ in 0..MAX_FOLDERS {
        if let Some(Some(_)) = io.log_err(io.stat(&Project::new(io, folder).path(CONTEXT)).await) {
            return Some(folder);
        }
        folder = path::parent(folder).filter(|_| folder != home)?;
    }
    None
}

/// The `version` of the first manifest in `plugin_root` that has one.
pub async fn read_version(io: &Io, plugin_root: &str) -> Option<JsonBuf> {
    for place in MANIFESTS {
        let Some(manifest) = json::read_or_log(io, &path::below(plugin_root, place)).await else { continue };
        if let Some(version) = manifest.as_json().members().get_string("version") {
            return Some(version.to_buf());
        }
    }
    None
}
