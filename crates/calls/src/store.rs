//! The calls behind `codex-pair-state/store`.

use codex_pair_core::format::{Json, JsonBuf};
use codex_pair_core::store::{Options, Store};
use codex_pair_core::sys::Io;
use serde::Serialize;
use ts_rs::TS;

use crate::args::options;
use crate::table::calls;
use crate::thread::Thread;

/// A key's value. It is wrapped, because `null` is one.
#[derive(Serialize, TS)]
struct Stored {
    value: JsonBuf,
}

/// An update that has its lock, by the id that `release_lock` takes.
#[derive(Serialize, TS)]
struct Begun {
    id: u64,
    stored: Option<Stored>,
}

options! {
    Options<'a> { dir, home_dir, name, session_id, project_dir, ttl_ms, timeout_ms, uid }
}

calls! {
    fn store_get(io: &Io, store: Options, key: Json) -> Option<Stored> {
        Store::open(io, store).await.get(key).await?.map(|value| Stored { value })
    }
    fn store_set(io: &Io, store: Options, key: Json, value: &str) -> () {
        Store::open(io, store).await.set(key, value).await?
    }
    fn store_begin(io: &Io, thread: &Thread, store: Options, key: Json) -> Begun {
        let (guard, value) = Store::open(io, store).await.begin(key).await?;
        Begun { id: thread.locks.add(guard), stored: value.map(|value| Stored { value }) }
    }
    fn store_commit(io: &Io, thread: &Thread, store: Options, key: Json, id: u64, value: &str) -> () {
        let guard = thread.locks.take(id).expect("the update has begun");
        guard.adopt(io);
        Store::open(io, store).await.commit(key, guard, value).await?
    }
    fn store_once(io: &Io, store: Options, key: Json, every_ms: Option<f64>) -> bool {
        Store::open(io, store).await.once(key, every_ms).await?
    }
    fn store_push(io: &Io, store: Options, key: Json, items: &str) -> () {
        Store::open(io, store).await.push(key, items).await?
    }
    fn store_drain(io: &Io, store: Options, key: Json) -> Option<JsonBuf> {
        Store::open(io, store).await.drain(key).await?
    }
    fn store_delete(io: &Io, store: Options, key: Json) -> bool { Store::open(io, store).await.delete(key).await? }
    fn store_keys(io: &Io, store: Options) -> Vec<JsonBuf> { Store::open(io, store).await.keys().await? }
    fn store_sessions(io: &Io, store: Options) -> Vec<JsonBuf> { Store::open(io, store).await.sessions().await? }
    fn store_clear(io: &Io, store: Options) -> () { Store::open(io, store).await.clear().await? }
}
