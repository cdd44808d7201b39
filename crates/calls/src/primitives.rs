//! The calls behind `codex-pair-state/fs` and `codex-pair-state/lock`.

use codex_pair_core::fs::{self, diagnostic, document, payload};
use codex_pair_core::retry::{self, Backoff};
use codex_pair_core::{Code, Io, lock};

use crate::{Args, calls};

/// A call that takes a lock starts with its path and these six.
fn lock_options(args: &Args) -> lock::Options {
    lock::Options {
        timeout_ms: args.number(1) as u64,
        waited_ms: args.number(2) as u64,
        shared: args.flag(3),
        kernel: args.flag(4),
        blocking: args.flag(5),
        behind_own_thread: args.flag(6),
    }
}

fn integer(args: &Args, at: usize) -> Option<u32> {
    args.maybe_number(at).map(|number| number as u32)
}

calls! { |io, args|
    "retryDelay" => {
        let backoff = Backoff { retries: args.number(0) as u32, base_ms: args.number(1), max_ms: args.number(2) };
        let transient = retry::is_transient(io, Code::from_name(args.text(5)), args.text(6));
        backoff.delay_ms(args.number(3) as u32, args.number(4), io.random()).filter(|_| transient)
    },
    "isTransientFsStderr" => fs::shows_transient_error(args.text(0), args.number(1) as u32),

    "acquireLock" => lock::acquire(io, args.text(0), lock_options(args)).await?.keep(io),
    "releaseLock" => lock::release(io, args.number(0) as u64).await?,
    "releaseAllLocks" => lock::release_all(io).await,
    "markLocksExiting" => lock::mark_exiting(io).await,

    "writeFileAtomic" => {
        let options = fs::WriteOptions { mode: integer(args, 2), fsync: args.flag(3), verify: args.flag(4) };
        fs::write_atomic(io, args.text(0), args.bytes(1), options).await?
    },
    "appendLine" => {
        let (max_bytes, mode) = (args.maybe_number(8).map(|max| max as u64), integer(args, 9));
        let options = fs::AppendOptions { max_bytes, mode, lock: lock_options(args), fail_open: args.flag(10) };
        fs::append_line(io, args.text(0), args.text(7), options).await?
    },
    "readDocument" => document::read(io, args.text(0), args.flag(1)).await?,
    "writeDocument" => document::write(io, args.text(0), args.text(1), integer(args, 2), args.flag(3)).await?,
    "sweepDir" => {
        let suffixes: Option<Vec<&str>> = args.maybe_text(6).map(|joined| joined.split_terminator('\0').collect());
        let options = fs::SweepOptions {
            max_age_ms: args.maybe_number(1),
            max_files: args.maybe_number(2).map(|max| max as usize),
            max_entries: args.number(3) as usize,
            max_removals: args.number(4) as usize,
            probability: args.number(5),
            suffixes: suffixes.as_deref(),
        };
        fs::sweep(io, args.text(0), options).await?
    },

    "makePrivateDir" => fs::make_private_dir(io, args.text(0), integer(args, 1)).await?,
    "stagePayload" => payload::stage(io, args.text(0), args.bytes(1)).await?,
    "probePayload" => payload::probe(io, args.text(0), args.number(1) as u64).await,
    "removePayload" => io.hide(io.unlink(args.text(0)).await),
    "diagnosticPath" => diagnostic::file_path(args.text(0), args.text(1)),
    "recordDiagnostic" => {
        diagnostic::record(io, args.text(0), args.text(7), args.number(8) as u64, lock_options(args)).await
    },
}
