//! The files of one key, and the changes that its lease allows.
//!
//! A queue is an array. When it grows long, its older items move to files called *parts*, and the header of
//! the key's file says how many there are. A part never changes once the header counts it. So replacing the
//! key's file commits a change, and a part that a killed writer left uncounted is ignored.

use super::head::{Head, Header, PART_BYTES, Parts};
use super::layout;
use crate::format::{Json, JsonBuf, json};
use crate::fs::{WriteOptions, write_atomic};
use crate::lock::{self, ClaimKind, Fence, Guard};
use crate::sys::{Code, Entry, Error, Io, Links, MAX_FILE_BYTES, Result, if_present, path};

pub(super) const PRIVATE_FOLDER: u32 = 0o700;
const PRIVATE_FILE: u32 = 0o600;

pub(super) struct Slot<'a> {
    io: &'a Io,
    pub(super) path: String,
    parts: String,
    pub(super) names: String,
}

impl<'a> Slot<'a> {
    pub(super) fn new(io: &'a Io, scope: &str, key: &str) -> Self {
        let (parts, names) = (layout::parts(scope, key), layout::names(scope, key));
        Self { io, path: layout::head(scope, key), parts, names }
    }

    /// The key's file, unless it is missing or damaged. It may have expired.
    pub(super) async fn head(&self, uid: Option<u32>) -> Result<Option<Head>> {
        let Some((file, stat)) = self.io.open_to_read(&self.path).await? else { return Ok(None) };
        if uid.is_some_and(|uid| uid != stat.uid) {
            return Err(Error::new(Code::Access, "the store belongs to another user").at(&self.path));
        }
        Head::read(self.io, &file, &stat, &self.path).await
    }

    /// The value with the items of its parts, and whether all of those were there.
    pub(super) async fn gather(&self, head: Head) -> Result<(JsonBuf, bool)> {
        let Some(Parts { id, count, .. }) = head.header.parts else { return Ok((head.value, true)) };
        let mut arrays = Vec::new();
        for index in 0..count {
            let part = json::read(self.io, &self.part(id, index)).await?;
            arrays.extend(part.filter(|part| part.as_json().is_array()));
        }
        let is_whole = head.is_whole && arrays.len() == count as usize;
        let all = concat(arrays.iter().chain([&head.value]).map(JsonBuf::as_json));
        Ok((Json::trusted(&all).to_buf(), is_whole))
    }

    fn part(&self, id: u32, index: u32) -> String {
        path::join(&self.parts, &format!("{id}-{index}.json"))
    }

    /// Takes the key's lease. A `timeout_ms` of zero tries once, and `None` waits as `updateJson` does by default.
    pub(super) async fn lock(&self, timeout_ms: Option<u64>) -> Result<Guard> {
        let options = lock::Options {
            kind: ClaimKind::Lease,
            links: Links::Refuse,
            timeout_ms: timeout_ms.unwrap_or(lock::LEASE_TIMEOUT_MS),
            extends_timeout: timeout_ms.is_none(),
            blocking: true,
            ..Default::default()
        };
        lock::acquire(self.io, &self.path, &options).await
    }

    /// Writes the file of names, unless it is there. Its content never changes, so its size shows whether it is whole.
    pub(super) async fn record_names(&self, guard: &Guard, text: &str) -> Result<()> {
        if self.io.lstat(&self.names).await?.is_some_and(|stat| stat.size == text.len() as u64) {
            return Ok(());
        }
        self.commit(guard, &self.names, text).await
    }

    /// Gives the key a whole new value.
    pub(super) async fn replace(&self, guard: &Guard, header: Header, value: &str) -> Result<()> {
        let old_parts = self.list_parts().await?;
        self.commit(guard, &self.path, &header.render(value)).await?;
        self.discard(old_parts).await;
        Ok(())
    }

    /// Adds the items of the array `added` to those of `head`.
    pub(super) async fn extend(
        &self,
        guard: &Guard,
        header: Header,
        head: &Head,
        added: Json<'_>,
    ) -> Result<()> {
        let (newest, mut parts) = (head.value.as_json(), head.header.parts);
        let (mut items, earlier) = (concat([newest, added]), parts.map_or(0, |parts| parts.bytes));
        require_storable(earlier + items.len() as u64, "the queue")?;
        if newest.text().len() > PART_BYTES {
            let (id, count) = parts.map_or_else(|| (self.io.random(), 0), |parts| (parts.id, parts.count));
            self.io.create_dir(&self.parts, PRIVATE_FOLDER).await.map_err(Fence::blame)?;
            self.commit(guard, &self.part(id, count), newest.text()).await?;
            parts = Some(Parts { id, count: count + 1, bytes: earlier + newest.text().len() as u64 - 1 });
            items = added.text().to_owned();
        }
        self.commit(guard, &self.path, &header.with_parts(parts).render(&items)).await
    }

    /// Removes whatever the key has.
    pub(super) async fn remove(&self, guard: &Guard) -> Result<()> {
        let old_parts = self.list_parts().await?;
        let outcome = match self.io.lstat(&self.path).await? {
            Some(_) => fence(guard).remove(self.io, &self.path).await,
            None => fence(guard).check(self.io).await,
        };
        outcome.map_err(|error| error.at(&self.path))?;
        // The value has gone, so nothing may fail now. A sweep removes what is left.
        if self.io.log_err(self.io.lstat(&self.names).await).flatten().is_some() {
            self.io.log_err(fence(guard).remove(self.io, &self.names).await);
        }
        self.discard(old_parts).await;
        Ok(())
    }

    async fn commit(&self, guard: &Guard, path: &str, text: &str) -> Result<()> {
        let (mode, fence) = (Some(PRIVATE_FILE), Some(fence(guard)));
        let options = WriteOptions { mode, fence, links: Links::Refuse, ..WriteOptions::UNFLUSHED };
        write_atomic(self.io, path, text.as_bytes(), options).await
    }

    /// Call this before the commit. If that succeeds we still held the lease, so no part here is a later holder's.
    async fn list_parts(&self) -> Result<Option<Vec<Entry>>> {
        if_present(self.io.list(&self.parts).await)
    }

    async fn discard(&self, parts: Option<Vec<Entry>>) {
        let Some(parts) = parts else { return };
        let is_part = |name: &str| {
            let numbers = name.strip_suffix(".json").and_then(|stem| stem.split_once('-'));
            numbers.is_some_and(|(id, index)| id.parse::<u32>().is_ok() && index.parse::<u32>().is_ok())
        };
        for part in parts.iter().filter(|part| is_part(&part.name)) {
            self.io.log_err(self.io.unlink(&path::join(&self.parts, &part.name)).await);
        }
        self.io.remove_dir_if_empty(&self.parts).await;
    }
}

fn fence(guard: &Guard) -> Fence<'_> {
    Fence(guard.claim().expect("a lease has a claim"))
}

/// One array with the items of all these.
fn concat<'a>(arrays: impl IntoIterator<Item = Json<'a>>) -> String {
    let items = arrays.into_iter().map(Json::text).map(|array| array[1..array.len() - 1].trim_ascii());
    ["[", &items.filter(|items| !items.is_empty()).collect::<Vec<_>>().join(","), "]"].concat()
}

pub(super) fn require_storable(bytes: u64, subject: &str) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::new(
            Code::TooLarge,
            &format!("{subject} would be larger than the limit of 16 MiB"),
        ));
    }
    Ok(())
}
