//! Problems outside the files: variables, the backend and permissions.

use codex_pair_core::format::Json;
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::{ACKS, CACHE, INFLIGHT, LOCKS, LOG, REPETITIONS, STATE};
use codex_pair_core::sys::{Kind, path};

use super::finding::Finding;
use crate::pause::PauseLimits;

/// What only the JavaScript side can know.
#[derive(Clone, Copy, Debug)]
pub struct Environment<'a> {
    /// The variables that hold no usable number: `[{ name, raw, value }]`, where `value` is the default.
    pub bad_variables: Json<'a>,
    /// The value of `CODEX_PAIR_DISABLED`.
    pub disabled: Option<&'a str>,
    /// Why the backend that `CODEX_PAIR_BACKEND` names cannot be used.
    pub backend_error: Option<&'a str>,
    /// Why the addon is not used, where there should be one.
    pub native_error: Option<&'a str>,
    /// The error code of `access(2)` for each of the [`written_paths`] that it refused, as an object.
    pub refusals: Json<'a>,
    /// What ends an automatic pause.
    pub pause_limits: PauseLimits<'a>,
}

/// The folders that hooks write in, and the one file that they write in place.
pub async fn written_paths(project: &Project<'_>) -> Vec<String> {
    let places = [&[], LOG, STATE, ACKS, INFLIGHT, LOCKS, REPETITIONS, CACHE];
    let mut paths = Vec::from(places.map(|place| project.path(place)));
    let cache = project.path(CACHE);
    for entry in project.io.list(&cache).await.unwrap_or_default() {
        if entry.kind == Kind::Folder {
            paths.push(path::join(&cache, &entry.name));
        }
    }
    paths
}

pub(super) async fn examine(project: &Project<'_>, env: Environment<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(error) = env.backend_error {
        let cause = format!("Every hook fails: {error}");
        findings.push(Finding::new("bad-variable", None, &cause, "Unset CODEX_PAIR_BACKEND."));
    }
    findings.extend(env.bad_variables.items().into_iter().map(bad_variable));
    if let Some(error) = env.native_error {
        let cause =
            format!("The native addon is not in use, so hooks run on WASM, which is slower: {error}.");
        let cure = "Reinstall with optional dependencies, or write a vendored copy again. \
            To accept WASM, set CODEX_PAIR_BACKEND=wasm.";
        findings.push(Finding::new("no-addon", None, &cause, cure));
    }
    let refusals = env.refusals.members();
    for path in written_paths(project).await {
        findings.extend(unwritable(project, &path, refusals.get(&path).and_then(Json::string)).await);
    }
    findings
}

fn bad_variable(variable: Json<'_>) -> Finding {
    let text = |key| variable.get(key).map_or("", Json::text);
    let name = text("name").trim_matches('"');
    let cause = format!(
        "{name}={} is ignored, because it is not a number of 0 or more. The default, {}, is used.",
        text("raw").trim_matches('"'),
        text("value")
    );
    let cure = if name.ends_with("_MS") {
        "Unset it, or give milliseconds in plain digits: one hour is 3600000."
    } else {
        "Unset it, or give bytes in plain digits: 5 MB is 5000000."
    };
    Finding::new("bad-variable", None, &cause, cure)
}

async fn unwritable(project: &Project<'_>, path: &str, refusal: Option<String>) -> Option<Finding> {
    let io = project.io;
    // The root may be a link. Any other link is a finding of its own.
    let stat = if path == project.root { io.stat(path).await } else { io.lstat(path).await };
    let stat = stat.ok().flatten().filter(|stat| stat.kind != Kind::Link)?;
    let why = match refusal {
        Some(code) => code,
        // Nothing refuses root, but hooks may run as someone else. Windows ignores a folder's mode.
        None if stat.mode & 0o222 == 0 && !io.is_windows() => "only root could".to_owned(),
        None => return None,
    };
    let cause = format!(
        "It is not writable ({why}; mode {:o}, owner {}), so what hooks store in it is lost.",
        stat.mode & 0o777,
        stat.uid
    );
    let cure = "Give the user who runs the agent write access, on a file system that is not read-only.";
    Some(Finding::new("unwritable", Some(path), &cause, cure))
}
