//! The calls behind `codex-pair-state/lock`.

use codex_pair_core::lock;
use codex_pair_core::sys::{Io, Links};
use serde::Serialize;
use ts_rs::TS;

use crate::args::{args, choices, options};
use crate::signature::Shape;
use crate::table::calls;
use crate::thread::Thread;

/// A lock that the thread keeps.
#[derive(Serialize, TS)]
struct Held {
    id: u64,
    claim: Option<String>,
}

args! {
    lock::Inodes as Shape::Context => |args| args.thread.inodes();
}

choices! {
    lock::Mode { "exclusive" => Exclusive, "shared" => Shared }
    lock::Mechanism { "claims" => Claims, "kernel" => Kernel }
    lock::ClaimKind { "plain" => Plain, "lease" => Lease }
    Links { "follow" => Follow, "refuse" => Refuse }
}

options! {
    lock::Options { mode, mechanism, links = Links::Follow, kind, stale_ms, create_parents = true, timeout_ms, extends_timeout = false, waited_ms, blocking, behind_own_thread, own_inodes }
}

calls! {
    fn acquire_lock(io: &Io, thread: &Thread, path: &str, lock: lock::Options) -> Held {
        let guard = lock::acquire(io, path, &lock).await?;
        Held { claim: guard.claim().map(str::to_owned), id: thread.locks.add(guard) }
    }
    fn renew_lock(io: &Io, claim: &str) -> () { lock::renew(io, claim).await? }
    fn lock_holders(io: &Io, path: &str) -> Vec<lock::HolderInfo> { lock::holders(io, path).await? }
}
