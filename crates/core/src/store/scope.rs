//! One scope of one store, and what a hook can do with its keys.

use super::head::{Head, Header, has_lasted};
use super::slot::{PRIVATE_FOLDER, Slot, require_storable};
use super::{expiry, home, layout};
use crate::format::{Json, JsonBuf, json};
use crate::fs::create_private_dir;
use crate::lock::Guard;
use crate::sys::{Code, Durability, Error, Io, Result, failed_with, if_present, path};

/// How often a call starts again because its folder or its lease was taken away.
const MAX_RETRIES: u32 = 8;

/// Which scope of which store. Texts are JSON strings, which keep their lone surrogates.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Where stores live.
    pub dir: &'a str,
    /// The user's home folder, if `dir` is the default.
    pub home_dir: Option<&'a str>,
    /// The store's name.
    pub name: Json<'a>,
    /// Narrows the scope to one session.
    pub session_id: Option<Json<'a>>,
    /// Narrows the scope to one project.
    pub project_dir: Option<&'a str>,
    /// How long a key lasts after its last write.
    pub ttl_ms: Option<f64>,
    /// How long a write waits for another of the same key.
    pub timeout_ms: Option<u64>,
    /// The user, where files have one.
    pub uid: Option<u32>,
}

/// One scope of a store.
#[derive(Clone)]
pub struct Store<'a> {
    pub(super) io: &'a Io,
    options: Options<'a>,
    /// The header that its writes get, which has their lifetime.
    header: Header,
    /// The store's folder, that of all its scopes, and that of this one.
    root: String,
    pub(super) scopes: String,
    pub(super) folder: String,
}

/// A change to one key that runs none of the caller's code, and so can be tried again.
#[derive(Clone, Copy)]
enum Change<'a> {
    Set(Json<'a>),
    Once {
        every_ms: Option<f64>,
    },
    /// It holds an array of the items.
    Push(Json<'a>),
    Drain,
    Delete,
    /// Removes the key's files unread.
    Clear,
}

impl<'a> Store<'a> {
    /// Finds the scope's folder, and creates nothing.
    pub async fn open(io: &'a Io, options: Options<'a>) -> Self {
        let root = path::join(options.dir, &layout::spell(options.name));
        let scopes = path::join(&root, layout::FORMAT);
        let folder = path::join(&scopes, &layout::scope(io, options.session_id, options.project_dir).await);
        let default_ttl_ms = options.session_id.map_or(f64::INFINITY, |_| expiry::WEEK_MS);
        let header = Header::new(options.ttl_ms.unwrap_or(default_ttl_ms), false);
        Self { io, options, header, root, scopes, folder }
    }

    /// A key's value. It takes no lock.
    pub async fn get(&self, key: Json<'_>) -> Result<Option<JsonBuf>> {
        self.value(&self.slot(key)).await
    }

    /// Gives a key a value.
    pub async fn set(&self, key: Json<'_>, value: &str) -> Result<()> {
        self.change(key, Change::Set(storable(value, "the value")?)).await.map(drop)
    }

    /// Takes a key's lease, and reads its value. [`commit`](Self::commit) the next, or release the guard.
    pub async fn begin(&self, key: Json<'_>) -> Result<(Guard, Option<JsonBuf>)> {
        let slot = self.slot(key);
        let guard = self.lock(&slot).await?;
        match self.value(&slot).await {
            Ok(value) => Ok((guard, value)),
            Err(error) => {
                self.io.log_err(guard.release(self.io).await);
                Err(error)
            }
        }
    }

    /// Ends what [`begin`](Self::begin) began, with a new value.
    pub async fn commit(&self, key: Json<'_>, guard: Guard, value: &str) -> Result<()> {
        let outcome = match storable(value, "the result of update") {
            Ok(value) => {
                self.apply(&self.slot(key), &guard, self.names(key).as_deref(), Change::Set(value)).await
            }
            Err(error) => Err(error),
        };
        self.io.log_err(guard.release(self.io).await);
        outcome?;
        self.sweep_now_and_then().await;
        Ok(())
    }

    /// `true` for the one caller that finds the key absent, or `every_ms` old. Its value becomes the time.
    pub async fn once(mut self, key: Json<'_>, every_ms: Option<f64>) -> Result<bool> {
        if let Some(every_ms) =
            every_ms.filter(|&ms| self.options.ttl_ms.is_none() && ms > self.header.ttl_ms())
        {
            self.header = Header::new(every_ms, true);
        }
        Ok(self.is_due(&self.slot(key), every_ms).await?
            && self.change(key, Change::Once { every_ms }).await?.is_some())
    }

    /// Adds the items of the array `items` to the end of a key's array.
    pub async fn push(&self, key: Json<'_>, items: &str) -> Result<()> {
        self.change(key, Change::Push(storable(items, "the queue")?)).await.map(drop)
    }

    /// Removes a key's array, and gives it.
    pub async fn drain(&self, key: Json<'_>) -> Result<Option<JsonBuf>> {
        if self.queue(&self.slot(key)).await?.is_none() {
            return Ok(None);
        }
        self.change(key, Change::Drain).await
    }

    /// Removes a key. `true` if it had a value.
    pub async fn delete(&self, key: Json<'_>) -> Result<bool> {
        Ok(self.io.lstat(&self.slot(key).path).await?.is_some()
            && self.change(key, Change::Delete).await?.is_some())
    }

    /// Removes the scope's keys, one after the other.
    pub async fn clear(&self) -> Result<()> {
        let Some(entries) = if_present(self.io.list(&self.folder).await)? else { return Ok(()) };
        for key in layout::keys(&entries) {
            self.lock_and_apply(&Slot::new(self.io, &self.folder, key), None, Change::Clear).await?;
        }
        self.io.remove_dir_if_empty(&self.folder).await;
        Ok(())
    }

    fn slot(&self, key: Json<'_>) -> Slot<'a> {
        Slot::new(self.io, &self.folder, &layout::spell(key))
    }

    /// The content of a key's file of names, if the key or the session's id is hashed in its path.
    fn names(&self, key: Json<'_>) -> Option<String> {
        let is_hashed = |text: Json<'_>| !layout::is_plain(&text.string_bytes().unwrap_or_default());
        let session = self
            .options
            .session_id
            .filter(|&id| is_hashed(id))
            .map(|id| [",\"session\":", id.text()].concat());
        (is_hashed(key) || session.is_some())
            .then(|| ["{\"key\":", key.text(), &session.unwrap_or_default(), "}\n"].concat())
    }

    async fn change(&self, key: Json<'_>, change: Change<'_>) -> Result<Option<JsonBuf>> {
        let outcome = self.lock_and_apply(&self.slot(key), self.names(key).as_deref(), change).await?;
        self.sweep_now_and_then().await;
        Ok(outcome)
    }

    /// A holder that lost its lease, for example by being frozen, has changed nothing and starts again.
    async fn lock_and_apply(
        &self,
        slot: &Slot<'_>,
        names: Option<&str>,
        change: Change<'_>,
    ) -> Result<Option<JsonBuf>> {
        let mut retries = 0;
        loop {
            let guard = self.lock(slot).await?;
            let outcome = self.apply(slot, &guard, names, change).await;
            self.io.log_err(guard.release(self.io).await);
            if !failed_with(&outcome, Code::Compromised) || retries == MAX_RETRIES {
                return outcome;
            }
            retries += 1;
        }
    }

    /// Makes the change under the key's lease. Gives the value that was removed, or the time that `once` stored.
    async fn apply(
        &self,
        slot: &Slot<'_>,
        guard: &Guard,
        names: Option<&str>,
        change: Change<'_>,
    ) -> Result<Option<JsonBuf>> {
        if let (Some(names), Change::Set(_) | Change::Once { .. } | Change::Push(_)) = (names, change) {
            slot.record_names(guard, names).await?;
        }
        match change {
            Change::Set(value) => slot.replace(guard, self.header, value.text()).await.map(|()| None),
            Change::Once { every_ms } => {
                if !self.is_due(slot, every_ms).await? {
                    return Ok(None);
                }
                let now = json::to_json(&self.io.now());
                slot.replace(guard, self.header, now.text()).await.map(|()| Some(now))
            }
            Change::Push(added) => {
                match self.queue(slot).await? {
                    Some(head) => {
                        self.warn_unless_whole(slot, head.is_whole);
                        slot.extend(guard, self.header, &head, added).await?;
                    }
                    None => slot.replace(guard, self.header, added.text()).await?,
                }
                Ok(None)
            }
            Change::Drain => {
                let Some(head) = self.queue(slot).await? else { return Ok(None) };
                let (items, is_whole) = slot.gather(head).await?;
                slot.remove(guard).await?;
                self.warn_unless_whole(slot, is_whole);
                Ok(Some(items))
            }
            Change::Delete => {
                let head = self.head(slot).await?;
                slot.remove(guard).await.map(|()| head.map(|head| head.value))
            }
            Change::Clear => slot.remove(guard).await.map(|()| None),
        }
    }

    /// The key's file, unless it has outlasted its writer's lifetime or ours.
    pub(super) async fn head(&self, slot: &Slot<'_>) -> Result<Option<Head>> {
        Ok(slot.head(self.options.uid).await?.filter(|head| {
            let ignores_default = head.header.cooldown && self.options.ttl_ms.is_none();
            let our_ttl_ms = if ignores_default { f64::INFINITY } else { self.header.ttl_ms() };
            !has_lasted(self.io, head.modified_ms, our_ttl_ms.min(head.header.ttl_ms()))
        }))
    }

    pub(super) async fn value(&self, slot: &Slot<'_>) -> Result<Option<JsonBuf>> {
        let mut incomplete_id = None;
        while let Some(head) = self.head(slot).await? {
            let id = head.header.parts.map(|parts| parts.id);
            let (value, is_whole) = slot.gather(head).await?;
            // A drain removes the parts after the key's file, so a missing part may only mean that we raced with
            // one. It is damage if a second read finds the same queue.
            if is_whole || std::mem::replace(&mut incomplete_id, id) == id {
                self.warn_unless_whole(slot, is_whole);
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn warn_unless_whole(&self, slot: &Slot<'_>, is_whole: bool) {
        if !is_whole {
            self.io.warn(
                &Error::new(Code::BadJson, "items of the queue are damaged, and are left out").at(&slot.path),
            );
        }
    }

    async fn queue(&self, slot: &Slot<'_>) -> Result<Option<Head>> {
        match self.head(slot).await? {
            Some(head) if !head.value.as_json().is_array() => {
                Err(Error::new(Code::BadArgument, "the key's value is not an array, so it is no queue")
                    .at(&slot.path))
            }
            head => Ok(head),
        }
    }

    async fn is_due(&self, slot: &Slot<'_>, every_ms: Option<f64>) -> Result<bool> {
        Ok(self.head(slot).await?.is_none_or(|head| {
            // The absolute difference counts, so that a clock that was set back cannot stretch the interval.
            let since_ms = self.io.now() as f64 - head.value.as_json().number().unwrap_or(head.modified_ms);
            every_ms.is_some_and(|every_ms| since_ms.abs() >= every_ms)
        }))
    }

    /// Makes the scope's folder if need be, and takes the key's lease.
    async fn lock(&self, slot: &Slot<'_>) -> Result<Guard> {
        let io = self.io;
        if let (Some(0), Some(home_dir)) = (self.options.uid, self.options.home_dir) {
            home::create_for_owner(io, home_dir, self.options.dir).await?;
        }
        create_private_dir(io, &self.root, self.options.uid).await?;
        io.create_real_dir(&self.scopes, PRIVATE_FOLDER, Durability::Cached).await?;
        if io.lstat(&self.folder).await?.is_none() {
            expiry::sweep(io, &self.scopes, &self.folder).await;
        }
        let mut retries = 0;
        loop {
            io.create_real_dir(&self.folder, PRIVATE_FOLDER, Durability::Cached).await?;
            let guard = slot.lock(self.options.timeout_ms).await;
            // Until our claim is in it the folder may be empty, and another process may remove it.
            if !failed_with(&guard, Code::NotFound) || retries == MAX_RETRIES {
                return guard;
            }
            retries += 1;
        }
    }

    async fn sweep_now_and_then(&self) {
        if self.io.chance(expiry::CHANCE) {
            expiry::sweep(self.io, &self.scopes, &self.folder).await;
        }
    }
}

/// Refuses a value that is too large or too deep to be read back.
fn storable<'a>(json: &'a str, subject: &str) -> Result<Json<'a>> {
    require_storable(json.len() as u64, subject)?;
    Json::parse(json).map_err(|error| Error::new(Code::BadArgument, error.about(subject).cause()))
}
