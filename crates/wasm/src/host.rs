//! The WASM host: it hands each `Op` to JavaScript, suspends, and reads the answers off the stack.

use std::cell::Cell;
use std::task::Poll;

use codex_pair_calls::Value;
use codex_pair_core::sys::{Answer, Code, Entry, Handle, Host, Kind, Op, Reply, Stat};

use crate::report;

thread_local! {
    static ANSWERS: Cell<Option<Vec<Value>>> = const { Cell::new(None) };
    static NOW: Cell<u64> = const { Cell::new(0) };
    static MONOTONIC: Cell<u64> = const { Cell::new(0) };
    static RANDOM: Cell<u64> = const { Cell::new(0) };
}

/// Takes what JavaScript tells on its way in. The clocks stand still until the next op.
pub fn enter(answers: Option<Vec<Value>>, now: f64, monotonic: f64, random: f64) {
    ANSWERS.set(answers);
    NOW.set(now as u64);
    MONOTONIC.set(monotonic as u64);
    RANDOM.set((random * 2f64.powi(64)) as u64);
}

pub struct WasmHost;

impl Host for WasmHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        let Some(values) = ANSWERS.take() else {
            report::ask(ops);
            return Poll::Pending;
        };
        let mut values = Values(values.into_iter());
        Poll::Ready(ops.iter().map(|op| values.answer(op)).collect())
    }

    fn close(&self, file: Handle) {
        report::close(file);
    }

    fn allow_late_close(&self, file: Handle) {
        report::allow_late_close(file);
    }

    fn is_native(&self) -> bool {
        false
    }

    fn now(&self) -> u64 {
        NOW.get()
    }

    fn monotonic(&self) -> u64 {
        MONOTONIC.get()
    }

    /// `Math.random()`, stretched by Knuth's linear congruential generator.
    fn random(&self) -> u32 {
        let state = RANDOM.get();
        RANDOM.set(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
        (state >> 32) as u32
    }
}

/// The answers, one after the other. Each is an error's code, or `null` and then the reply's values.
struct Values(std::vec::IntoIter<Value>);

impl Values {
    fn answer(&mut self, op: &Op<'_>) -> Answer {
        if let Some(code @ Value::Bytes(_)) = self.0.next() {
            return Err(Code::from_name(&code.into_text()));
        }
        Ok(match op {
            Op::Open { .. } => Reply::Opened(self.number() as Handle),
            Op::Read { .. } | Op::ReadLink { .. } | Op::RealPath { .. } | Op::Sha256 { .. } => {
                Reply::Bytes(self.bytes())
            }
            Op::Write { .. } | Op::Copy { .. } | Op::TryLock { .. } | Op::IsHeld { .. } => {
                Reply::Count(self.number() as u64)
            }
            Op::FileStat { .. } | Op::Stat { .. } => Reply::Stat(self.stat()),
            Op::List { .. } => Reply::Entries(self.entries()),
            Op::ParseDate { .. } => Reply::Time(self.number()),
            _ => Reply::Done,
        })
    }

    fn number(&mut self) -> f64 {
        let Some(Value::Number(number)) = self.0.next() else { panic!("the host owes a number") };
        number
    }

    fn bytes(&mut self) -> Vec<u8> {
        let Some(Value::Bytes(bytes)) = self.0.next() else { panic!("the host owes bytes") };
        bytes
    }

    fn stat(&mut self) -> Stat {
        let mode = self.number() as u32;
        let kind = match mode & 0o170_000 {
            0o100_000 => Kind::File,
            0o040_000 => Kind::Folder,
            0o120_000 => Kind::Link,
            _ => Kind::Special,
        };
        let (size, modified_ms, inode) = (self.number() as u64, self.number(), self.number() as u64);
        Stat {
            kind,
            size,
            modified_ms,
            inode,
            mode: mode & 0o7777,
            uid: self.number() as u32,
            gid: self.number() as u32,
        }
    }

    /// One text: for each entry a letter for its kind, its name and a NUL.
    fn entries(&mut self) -> Vec<Entry> {
        let listing = self.0.next().expect("the host owes a listing").into_text();
        let entry = |text: &str| {
            let kind = match text.as_bytes()[0] {
                b'f' => Kind::File,
                b'd' => Kind::Folder,
                b'l' => Kind::Link,
                _ => Kind::Special,
            };
            Entry { name: text[1..].to_owned(), kind }
        };
        listing.split_terminator('\0').map(entry).collect()
    }
}
