//! Finding a project, and the version of the plugin that works on it.

use super::layout::{CONTEXT, Project};
use crate::format::{Json, JsonBuf, json};
use crate::sys::{Io, path};

const MAX_FOLDERS: usize = 20;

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

/// The `version` of the `package.json` in `plugin_root`.
pub async fn read_version(io: &Io, plugin_root: &str) -> Option<JsonBuf> {
    let manifest = json::read_or_log(io, &path::join(plugin_root, "package.json")).await?;
    manifest.as_json().members().get_string("version").map(Json::to_buf)
}
