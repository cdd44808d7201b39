//! The calls behind the rest of `codex-pair-state/fs`.

use codex_pair_core::fs::json_lines::{Position, Reader};
use codex_pair_core::fs::{AppendOptions, SweepOptions, Swept, WriteOptions, diagnostic, payload};
use codex_pair_core::sys::retry::Backoff;
use codex_pair_core::sys::{Code, Io, Links, retry};
use codex_pair_core::{fs, lock};

use crate::args::options;
use crate::envelope::RawText;
use crate::table::calls;
use crate::thread::Thread;

options! {
    Backoff { retries = Self::default().retries, base_ms = Self::default().base_ms, max_ms = Self::default().max_ms }
    WriteOptions<'a> { mode, fsync = Self::default().fsync, verify = false, links = Links::Follow, fence }
    AppendOptions { max_bytes, mode, fail_open = false }
    SweepOptions {
        max_age_ms, max_files, prefixes, suffixes, probability = 1.0,
        max_entries, max_removals = Self::default().max_removals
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

    fn write_file_atomic(io: &Io, path: &str, data: &[u8], options: WriteOptions) -> () {
        fs::write_atomic(io, path, data, options).await?
    }
    fn append_line(io: &Io, path: &str, line: &str, options: AppendOptions, lock: lock::Options) -> () {
        fs::append_line(io, path, line, options, &lock).await?
    }
    fn open_lines(io: &Io, thread: &Thread, path: &str, from: Option<&str>, limit: usize) -> u64 {
        thread.readers.add(Reader::open(io, path, from, limit).await?)
    }
    fn read_lines(io: &Io, thread: &Thread, id: u64, max_lines: usize) -> RawText {
        // A failure drops the reader, which closes its file.
        let mut reader = thread.readers.take(id).expect("the reader is open");
        let block = reader.read(io, max_lines).await?;
        thread.readers.put_back(id, reader);
        RawText(block)
    }
    fn close_lines(thread: &Thread, id: u64) -> Position {
        thread.readers.take(id).expect("the reader is open").close()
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
    fn record_diagnostic(io: &Io, path: &str, json: &str, max_bytes: u64, lock: lock::Options) -> () {
        diagnostic::record(io, path, json, max_bytes, &lock).await
    }
}
