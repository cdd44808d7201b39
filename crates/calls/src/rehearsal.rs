//! An update of a file that does not exist, for a waiter to run before its turn comes.
//!
//! V8 compiles each function of a WASM module at its first call. In a turn, the whole line would wait for that.
//! This is not in the core, because each crate gets its own copy of the futures that it awaits.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use codex_pair_core::format::json;
use codex_pair_core::fs::WriteOptions;
use codex_pair_core::fs::document::{self, OnCorrupt};
use codex_pair_core::lock::{self, Fence};
use codex_pair_core::sys::{Answer, Handle, Host, Io, Kind, Op, Reply, Result, Stat};

const PATH: &str = "/file";
const OLD: &[u8] = br#"{"a":[0]}"#;

/// Runs the code of an update, and touches no disk.
pub(crate) fn rehearse(io: &Io) {
    let io = io.with_host(Arc::new(Nowhere));
    let outcome = pin!(update(&io)).poll(&mut Context::from_waker(Waker::noop()));
    debug_assert!(matches!(outcome, Poll::Ready(Ok(()))), "a rehearsal runs to its end");
}

async fn update(io: &Io) -> Result<()> {
    let lease = lock::Options { tenure: lock::Tenure::Lease, ..lock::Options::default() };
    let guard = lock::acquire(io, PATH, &lease).await?;
    let changed = json::to_text(&document::read(io, PATH, OnCorrupt::Throw).await?);
    let options = WriteOptions { fence: guard.claim().map(Fence), ..WriteOptions::default() };
    document::write(io, PATH, &changed, OnCorrupt::Throw, options).await?;
    guard.release(io).await
}

/// A host on which every file holds [`OLD`], and every op succeeds at once without being done.
struct Nowhere;

impl Host for Nowhere {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        let size = OLD.len() as u64;
        let stat = Stat { kind: Kind::File, size, modified_ms: 0.0, inode: 0, mode: 0o644, uid: 0, gid: 0 };
        let reply = |op: &Op<'_>| match op {
            Op::Open { .. } => Reply::Opened(0),
            Op::Read { .. } => Reply::Bytes(OLD.to_vec()),
            Op::Write { bytes, .. } => Reply::Count(bytes.len() as u64),
            Op::IsHeld { .. } => Reply::Count(1),
            Op::List { .. } => Reply::Entries(Vec::new()),
            Op::Stat { .. } | Op::FileStat { .. } => Reply::Stat(stat),
            _ => Reply::Done,
        };
        Poll::Ready(ops.iter().map(reply).map(Ok).collect())
    }

    fn close(&self, _file: Handle) {}

    fn is_native(&self) -> bool {
        false
    }

    fn now(&self) -> u64 {
        0
    }

    fn monotonic(&self) -> u64 {
        0
    }

    fn random(&self) -> u32 {
        0
    }
}
