//! One scope of one store, and what a hook can do with its keys.

use super::expiry;
use super::head::Head;
use super::layout;
use super::slot::{PRIVATE_FOLDER, Slot, require_storable};
use crate::format::{Json, JsonBuf};
use crate::fs::create_private_dir;
use crate::lock::Guard;
use crate::sys::{Code, Durability, Error, Io, Result, failed_with, if_present, path};

/// Longer than a lease, so that a holder who died unseen costs time and never a write.
const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const MAX_VANISHINGS: u32 = 8;

/// Which scope of which store. Texts are JSON strings, which keep their lone surrogates.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Where stores live.
    pub dir: &'a str,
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
pub struct Store<'a> {
    io: &'a Io,
    options: Options<'a>,
    ttl_ms: f64,
    /// The store's folder, that of all its scopes, and that of this one.
    home: String,
    scopes: String,
    folder: String,
}

impl<'a> Store<'a> {
    /// Finds the scope's folder, and creates nothing.
    pub async fn open(io: &'a Io, options: Options<'a>) -> Self {
        let home = path::join(options.dir, &layout::spell(options.name));
        let scopes = path::join(&home, layout::FORMAT);
        let folder = path::join(&scopes, &layout::scope(io, options.session_id, options.project_dir).await);
        let usual_ttl_ms = options.session_id.map_or(f64::INFINITY, |_| expiry::WEEK_MS);
        Self { io, options, ttl_ms: options.ttl_ms.unwrap_or(usual_ttl_ms), home, scopes, folder }
    }

    /// A key's value. It takes no lock.
    pub async fn get(&self, key: Json<'_>) -> Result<Option<JsonBuf>> {
        self.value(&self.slot(key)).await
    }

    /// Gives a key a value.
    pub async fn set(&self, key: Json<'_>, value: &str) -> Result<()> {
        let (slot, value) = (self.slot(key), storable(value, "the value")?);
        let guard = self.lock(&slot).await?;
        let outcome = slot.replace(&guard, value.text(), self.ttl_ms).await;
        self.finish(guard, outcome).await
    }

    /// Takes a key's lease, and reads its value. [`commit`](Self::commit) the next, or release the guard.
    pub async fn begin(&self, key: Json<'_>) -> Result<(Guard, Option<JsonBuf>)> {
        let slot = self.slot(key);
        let guard = self.lock(&slot).await?;
        match self.value(&slot).await {
            Ok(value) => Ok((guard, value)),
            Err(error) => self.finish(guard, Err(error)).await,
        }
    }

    /// Ends what [`begin`](Self::begin) began, with a new value.
    pub async fn commit(&self, key: Json<'_>, guard: Guard, value: &str) -> Result<()> {
        let outcome = match storable(value, "the result of update") {
            Ok(value) => self.slot(key).replace(&guard, value.text(), self.ttl_ms).await,
            Err(error) => Err(error),
        };
        self.finish(guard, outcome).await
    }

    /// `true` for the one caller that finds the key absent, or `every_ms` old. Its value becomes the time.
    pub async fn once(&self, key: Json<'_>, every_ms: Option<f64>) -> Result<bool> {
        let slot = self.slot(key);
        if !self.is_due(&slot, every_ms).await? {
            return Ok(false);
        }
        let guard = self.lock(&slot).await?;
        let outcome = match self.is_due(&slot, every_ms).await {
            Ok(true) => slot.replace(&guard, &self.io.now().to_string(), self.ttl_ms).await.map(|()| true),
            refused => refused,
        };
        self.finish(guard, outcome).await
    }

    /// Adds an item to the end of a key's array.
    pub async fn push(&self, key: Json<'_>, item: &str) -> Result<()> {
        let array = ["[", item, "]"].concat();
        let (slot, added) = (self.slot(key), storable(&array, "the queue")?);
        let guard = self.lock(&slot).await?;
        let outcome = match self.queue(&slot).await {
            Ok(Some(head)) => {
                self.warn_unless_whole(&slot, head.is_whole);
                slot.extend(&guard, &head, added, self.ttl_ms).await
            }
            Ok(None) => slot.replace(&guard, added.text(), self.ttl_ms).await,
            Err(error) => Err(error),
        };
        self.finish(guard, outcome).await
    }

    /// Removes a key's array, and gives it.
    pub async fn drain(&self, key: Json<'_>) -> Result<Option<JsonBuf>> {
        let slot = self.slot(key);
        if self.queue(&slot).await?.is_none() {
            self.warn_unless_whole(&slot, !slot.is_damaged().await?);
            return Ok(None);
        }
        let guard = self.lock(&slot).await?;
        let outcome = async {
            let Some(head) = self.queue(&slot).await? else { return Ok(None) };
            let (items, is_whole) = slot.gather(head).await?;
            slot.remove(&guard).await?;
            self.warn_unless_whole(&slot, is_whole);
            Ok(Some(items))
        };
        let outcome = outcome.await;
        self.finish(guard, outcome).await
    }

    /// Removes a key, and tells whether it had a value.
    pub async fn delete(&self, key: Json<'_>) -> Result<bool> {
        let slot = self.slot(key);
        if self.io.lstat(&slot.path).await?.is_none() {
            return Ok(false);
        }
        let guard = self.lock(&slot).await?;
        let outcome = match self.head(&slot).await {
            Ok(head) => slot.remove(&guard).await.map(|()| head.is_some()),
            Err(error) => Err(error),
        };
        self.finish(guard, outcome).await
    }

    /// Removes the scope's keys, one after the other.
    pub async fn clear(&self) -> Result<()> {
        let Some(entries) = if_present(self.io.list(&self.folder).await)? else { return Ok(()) };
        for key in layout::keys(&entries) {
            let slot = Slot::new(self.io, &self.folder, key);
            let guard = self.lock(&slot).await?;
            let outcome = slot.remove(&guard).await;
            self.io.log_err(guard.release(self.io).await);
            outcome?;
        }
        self.io.remove_dir_if_empty(&self.folder).await;
        Ok(())
    }

    fn slot(&self, key: Json<'_>) -> Slot<'a> {
        Slot::new(self.io, &self.folder, &layout::spell(key))
    }

    async fn head(&self, slot: &Slot<'_>) -> Result<Option<Head>> {
        slot.head(self.ttl_ms, self.options.uid).await
    }

    async fn value(&self, slot: &Slot<'_>) -> Result<Option<JsonBuf>> {
        let mut lacking = None;
        while let Some(head) = self.head(slot).await? {
            let id = head.header.parts.map(|parts| parts.id);
            let (value, is_whole) = slot.gather(head).await?;
            // Parts go after their queue has. Only a queue that is still there can have lost one.
            if is_whole || std::mem::replace(&mut lacking, id) == id {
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
            // A clock that was set back must not prolong the silence.
            let since_ms = self.io.now() as f64 - head.value.as_json().number().unwrap_or(head.modified_ms);
            every_ms.is_some_and(|every_ms| since_ms.abs() >= every_ms)
        }))
    }

    /// Makes the scope's folder if need be, and takes the key's lease.
    async fn lock(&self, slot: &Slot<'_>) -> Result<Guard> {
        let io = self.io;
        create_private_dir(io, &self.home, self.options.uid).await?;
        io.create_real_dir(&self.scopes, PRIVATE_FOLDER, Durability::Cached).await?;
        if io.lstat(&self.folder).await?.is_none() {
            expiry::sweep(io, &self.scopes, &self.folder).await;
        }
        let mut vanishings = 0;
        loop {
            io.create_real_dir(&self.folder, PRIVATE_FOLDER, Durability::Cached).await?;
            let guard = slot.lock(self.options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)).await;
            // Until a claim is in it, the folder may be empty, and so go with another's sweep.
            if !failed_with(&guard, Code::NotFound) || vanishings == MAX_VANISHINGS {
                return guard;
            }
            vanishings += 1;
        }
    }

    /// Lets go of the lease, and now and then sweeps.
    async fn finish<T>(&self, guard: Guard, outcome: Result<T>) -> Result<T> {
        self.io.log_err(guard.release(self.io).await);
        if outcome.is_ok() && self.io.chance(expiry::CHANCE) {
            expiry::sweep(self.io, &self.scopes, &self.folder).await;
        }
        outcome
    }
}

/// What we write, we must be able to read again.
fn storable<'a>(json: &'a str, subject: &str) -> Result<Json<'a>> {
    require_storable(json.len() as u64, subject)?;
    Json::parse(json).map_err(|error| Error::new(Code::BadArgument, error.about(subject).cause()))
}
