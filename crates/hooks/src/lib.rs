//! The hook helpers of `codex-pair-state/hooks`.
//!
//! They share their files with the Python hooks that they replace. Most are best-effort, because a
//! hook that crashes on a damaged file gets in the way of every tool call.

pub mod autocompact;
pub mod build_phase;
mod date;
pub mod files;
pub mod guard;
mod lines;
mod ordered;
pub mod settings;
mod shell;
pub mod stryker;
pub mod telemetry;
pub mod turn;

use codex_pair_core::Io;
use codex_pair_core::json::Json;

/// What `pick` takes from a JSON file. A file that is missing, unreadable or damaged gives `None`.
async fn pick_from<T>(io: &Io, path: &str, pick: impl FnOnce(Json<'_>) -> Option<T>) -> Option<T> {
    let text = io.hide(io.read_text(path).await)??;
    pick(io.hide(Json::parse(&text).map_err(|error| error.at(path)))?)
}
