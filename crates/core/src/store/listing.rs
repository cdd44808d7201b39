//! Listing a store's scopes and keys. It takes no lock and changes nothing.

use super::scope::Store;
use super::slot::Slot;
use super::{backlog, layout};
use crate::format::{JsonBuf, json};
use crate::sys::{Result, if_present, path};

/// A key that has a value.
pub struct LiveKey {
    /// The key as it is spelled in its file's name.
    pub spelled: String,
    /// The key as it was given, unless it is hashed and its writer left no file of names.
    pub key: Option<JsonBuf>,
    /// The same for the id of its session, if it has one.
    pub session_id: Option<JsonBuf>,
    /// When it was last written, in epoch milliseconds.
    pub modified_ms: f64,
}

impl Store<'_> {
    /// The scope's live keys, as they were given.
    pub async fn keys(&self) -> Result<Vec<JsonBuf>> {
        Ok(self.live_keys().await?.into_iter().filter_map(|live| live.key).collect())
    }

    /// The ids of the sessions that have a live key: those of this scope's project, or those without a project.
    pub async fn sessions(&self) -> Result<Vec<JsonBuf>> {
        let own = self.scope_name();
        let wanted = if own == "user" { "session-".to_owned() } else { format!("{own}-session-") };
        let mut ids = Vec::new();
        for name in self.scope_names().await?.iter().filter(|name| name.starts_with(&wanted)) {
            let scope = self.sibling(name);
            for key in scope.spelled_keys().await? {
                if let Some(id) = scope.live_key(key).await?.and_then(|live| live.session_id) {
                    ids.push(id);
                    break;
                }
            }
        }
        Ok(ids)
    }

    /// The name of this scope's folder.
    pub fn scope_name(&self) -> &str {
        path::name(&self.folder)
    }

    /// The names of the folders of all the store's scopes.
    pub async fn scope_names(&self) -> Result<Vec<String>> {
        backlog::list(self.io, &self.scopes).await
    }

    /// The scope with that folder, to read with this one's options.
    pub fn sibling(&self, name: &str) -> Self {
        let mut scope = self.clone();
        scope.folder = path::join(&self.scopes, name);
        scope
    }

    /// The scope's live keys, in the order of their files' names.
    pub async fn live_keys(&self) -> Result<Vec<LiveKey>> {
        let mut found = Vec::new();
        for key in self.spelled_keys().await? {
            found.extend(self.live_key(key).await?);
        }
        Ok(found)
    }

    /// The value of a key that [`live_keys`](Self::live_keys) gave, if it still has one.
    pub async fn value_of(&self, key: &LiveKey) -> Result<Option<JsonBuf>> {
        self.value(&Slot::new(self.io, &self.folder, &key.spelled)).await
    }

    async fn spelled_keys(&self) -> Result<Vec<String>> {
        let mut entries = if_present(self.io.list(&self.folder).await)?.unwrap_or_default();
        // Other files than a value's could name a key twice.
        entries.retain(|entry| entry.name.rsplit('.').next() == Some("jsonl"));
        Ok(layout::keys(&entries).into_iter().map(str::to_owned).collect())
    }

    async fn live_key(&self, spelled: String) -> Result<Option<LiveKey>> {
        let slot = Slot::new(self.io, &self.folder, &spelled);
        let Some(head) = self.head(&slot).await? else { return Ok(None) };
        let names = json::read(self.io, &slot.names).await?;
        let original = |field: &str, spelled: &str| {
            if layout::is_plain(spelled.as_bytes()) {
                return Some(json::to_json(spelled));
            }
            let text = names.as_ref()?.as_json().members().get_string(field)?;
            (layout::spell(text) == spelled).then(|| text.to_buf())
        };
        let session = layout::split_session(self.scope_name());
        let (key, session_id) =
            (original("key", &spelled), session.and_then(|(_, id)| original("session", id)));
        Ok(Some(LiveKey { spelled, key, session_id, modified_ms: head.modified_ms }))
    }
}
