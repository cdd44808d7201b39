//! The calls behind `codex-pair-state/fs` and `codex-pair-state/lock`.

use codex_pair_core::fs::document::OnCorrupt;
use codex_pair_core::fs::{AppendOptions, SweepOptions, Swept, WriteOptions, diagnostic, document, payload};
use codex_pair_core::sys::retry::Backoff;
use codex_pair_core::sys::{Code, Io, Links, retry};
use codex_pair_core::{fs, lock};
use serde::Serialize;
use ts_rs::TS;

use crate::args::{args, choices, options};
use crate::rehearsal::rehearse;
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
    Option<fn(&Io)> as Shape::Context => |_args| None;
}

choices! {
    lock::Mode { "exclusive" => Exclusive, "shared" => Shared }
    lock::Mechanism { "claims" => Claims, "kernel" => Kernel }
    lock::Tenure { "indefinite" => Indefinite, "lease" => Lease }
    Links { "follow" => Follow, "refuse" => Refuse }
    OnCorrupt { "throw" => Throw, "reset" => Reset }
}

options! {
    lock::Options { mode, mechanism, links = Links::Follow, tenure, stale_ms, timeout_ms, waited_ms, blocking, behind_own_thread, own_inodes, on_wait }
    Backoff { retries = Self::default().retries, base_ms = Self::default().base_ms, max_ms = Self::default().max_ms }
    WriteOptions<'a> { mode, fsync = Self::default().fsync, verify = false, links = Links::Follow, fence }
    AppendOptions { max_bytes, mode, fail_open = false }
    SweepOptions {
        max_age_ms, max_files, prefixes, suffixes, probability = 1.0,
        max_entries = Self::default().max_entries, max_removals = Self::default().max_removals
    }
}

calls! {
    fn is_transient(io: &Io, code: &str, syscall: &str) -> bool {
        retry::is_transient(Code::from_name(code), syscall, io.is_windows())
    }
    fn retry_delay(io: &Io, backoff: Backoff, failed: u32, remaining_ms: f64) -> Option<f64> {
        backoff.delay_ms(failed, remaining_ms, io.random())
    }
    fn is_transient_fs_stderr(text: &str, stale_errno: u32) -> bool { fs::shows_transient_error(text, stale_errno) }

    fn acquire_lock(io: &Io, thread: &Thread, path: &str, lock: lock::Options) -> Held {
        // JavaScript holds a lease only around an update.
        let rehearses = !io.is_native() && lock.tenure == lock::Tenure::Lease;
        let on_wait = rehearses.then_some(rehearse as fn(&Io));
        let guard = lock::acquire(io, path, &lock::Options { on_wait, ..lock }).await?;
        Held { claim: guard.claim().map(str::to_owned), id: thread.keep(None, guard) }
    }
    fn renew_lock(io: &Io, claim: &str) -> () { lock::renew(io, claim).await? }
    fn lock_holders(io: &Io, path: &str) -> Vec<lock::HolderInfo> { lock::holders(io, path).await? }
    fn release_lock(io: &Io, thread: &Thread, id: u64) -> () {
        for (_, guard) in thread.take(Some(id)) {
            guard.release(io).await?;
        }
    }
    fn release_all_locks(io: &Io, thread: &Thread) -> () {
        for (_, guard) in thread.take(None) {
            io.log_err(guard.release(io).await);
        }
    }
    fn mark_locks_exiting(io: &Io, thread: &Thread) -> () {
        for (id, mut guard) in thread.take(None) {
            io.log_err(guard.mark_exiting(io).await);
            thread.keep(Some(id), guard);
        }
    }

    fn write_file_atomic(io: &Io, path: &str, data: &[u8], options: WriteOptions) -> () {
        fs::write_atomic(io, path, data, options).await?
    }
    fn append_line(io: &Io, path: &str, line: &str, options: AppendOptions, lock: lock::Options) -> () {
        fs::append_line(io, path, line, options, &lock).await?
    }
    fn read_document(io: &Io, path: &str, on_corrupt: OnCorrupt) -> document::Content {
        document::read(io, path, on_corrupt).await?
    }
    fn write_document(io: &Io, path: &str, value: &str, on_corrupt: OnCorrupt, options: WriteOptions) -> () {
        document::write(io, path, value, on_corrupt, options).await?
    }
    fn read_json(io: &Io, path: &str, links: Links, has_fallback: bool) -> document::Content {
        fs::read_json(io, path, links, has_fallback).await?
    }
    fn read_json_lines(io: &Io, path: &str, limit: usize, from: Option<u64>) -> fs::Page {
        fs::read_json_lines(io, path, limit, from).await?
    }
    fn sweep_dir(io: &Io, thread: &Thread, folder: &str, options: SweepOptions) -> Swept {
        fs::sweep(io, folder, options, &thread.cursors).await?
    }

    fn create_private_dir(io: &Io, folder: &str, uid: Option<u32>) -> () { fs::create_private_dir(io, folder, uid).await? }
    fn stage_payload(io: &Io, thread: &Thread, folder: &str, text: &[u8]) -> String {
        payload::stage(io, folder, text, &thread.cursors).await?
    }
    fn probe_payload(io: &Io, path: &str, bytes: u64) -> Option<payload::Damage> { payload::probe(io, path, bytes).await }
    fn remove_payload(io: &Io, path: &str) -> Option<bool> { io.log_err(io.unlink(path).await) }
    fn diagnostic_path(folder: &str, session_id: &str) -> String { diagnostic::file_path(folder, session_id) }
    fn record_diagnostic(io: &Io, thread: &Thread, path: &str, json: &str, max_bytes: u64, lock: lock::Options) -> () {
        diagnostic::record(io, path, json, max_bytes, &lock, &thread.cursors).await
    }
}
