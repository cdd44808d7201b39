//! Everything in a store, for its hook's author.

use codex_pair_core::format::{JsNumber, Json, JsonBuf, json};
use codex_pair_core::store::{Options, Store, split_session};
use codex_pair_core::sys::{Io, Result};
use serde::Serialize;
use ts_rs::TS;

/// One live key.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StoreRow {
    /// The name of its scope's folder, with the session's id as it was given.
    scope: String,
    /// As it was given, or else as it is spelled in its file's name.
    #[ts(type = "string")]
    key: JsonBuf,
    value: JsonBuf,
    age_ms: JsNumber,
}

/// The keys of every scope of the store `name` in `dir`, or of those of one session, with or without a project.
pub async fn read(io: &Io, dir: &str, name: Json<'_>, session_id: Option<Json<'_>>) -> Result<Vec<StoreRow>> {
    // Each key lasts as long as its writer asked, and root may look into another user's store.
    let (ttl_ms, uid) = (Some(f64::INFINITY), None);
    let options =
        Options { dir, home_dir: None, name, session_id, project_dir: None, ttl_ms, timeout_ms: None, uid };
    let store = Store::open(io, options).await;
    let wanted = split_session(store.scope_name()).map(|(_, id)| id);
    let mut rows = Vec::new();
    for folder in store.scope_names().await? {
        let session = split_session(&folder);
        if wanted.is_some() && wanted != session.map(|(_, id)| id) {
            continue;
        }
        let scope = store.sibling(&folder);
        let keys = scope.live_keys().await?;
        let id = keys.iter().find_map(|key| key.session_id.as_ref()?.as_json().string());
        let label =
            session.zip(id).map_or_else(|| folder.clone(), |((prefix, _), id)| format!("{prefix}{id}"));
        for live in keys {
            let Some(value) = scope.value_of(&live).await? else { continue };
            let age_ms = JsNumber((io.now() as f64 - live.modified_ms.floor()).max(0.0));
            let key = live.key.unwrap_or_else(|| json::to_json(&live.spelled));
            rows.push(StoreRow { scope: label.clone(), key, value, age_ms });
        }
    }
    Ok(rows)
}
