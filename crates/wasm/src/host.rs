//! The WASM host: it hands each `Op` to JavaScript, and suspends the call until the answers come.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use codex_pair_calls::Value;
use codex_pair_core::format::json::to_text;
use codex_pair_core::sys::{Answer, Code, Entry, Handle, Host, Kind, Op, Reply, Stat, locked};
use wasm_bindgen::prelude::wasm_bindgen;

// The path is relative to the generated glue, in `js/generated/wasm/`.
#[wasm_bindgen(raw_module = "../../backend/wasm/imports.js")]
extern "C" {
    fn request(op: &str, bytes: Option<&[u8]>);
    fn close(file: Handle);
    #[wasm_bindgen(js_name = allowLateClose)]
    fn allow_late_close(file: Handle);
    fn monotonic() -> f64;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;
    #[wasm_bindgen(js_namespace = Math)]
    fn random() -> f64;
}

/// The host of one call.
#[derive(Default)]
pub struct WasmHost {
    /// What JavaScript answered to the last request.
    pub answers: Mutex<Option<Vec<Value>>>,
    /// See [`Host::set_blocking`].
    pub is_blocking: AtomicBool,
}

impl Host for WasmHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        if let Some(values) = locked(&self.answers).take() {
            let mut answers = Answers(values.into_iter());
            return Poll::Ready(ops.iter().map(|op| answers.answer(op)).collect());
        }
        for op in ops {
            let bytes =
                if let Op::Write { bytes, .. } | Op::Sha256 { bytes } = op { Some(*bytes) } else { None };
            request(&to_text(op), bytes);
        }
        Poll::Pending
    }

    fn close(&self, file: Handle) {
        close(file);
    }

    fn allow_late_close(&self, file: Handle) {
        allow_late_close(file);
    }

    fn set_blocking(&self, blocking: bool) {
        self.is_blocking.store(blocking, Relaxed);
    }

    fn is_native(&self) -> bool {
        false
    }

    fn now(&self) -> u64 {
        now() as u64
    }

    fn monotonic(&self) -> u64 {
        monotonic() as u64
    }

    fn random(&self) -> u32 {
        (random() * f64::from(u32::MAX)) as u32
    }
}

/// The answers, one after the other. Each is an error's code, or `null` and then the reply's values.
struct Answers(std::vec::IntoIter<Value>);

impl Answers {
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
        let Some(Value::Number(number)) = self.0.next() else { panic!("expected a number") };
        number
    }

    fn bytes(&mut self) -> Vec<u8> {
        let Some(Value::Bytes(bytes)) = self.0.next() else { panic!("expected bytes") };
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
        let listing = self.0.next().expect("expected a listing").into_text();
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
