//! The WASM host: it hands each `Op` to JavaScript, suspends, and reads the answers off the stack.

use std::sync::Mutex;
use std::task::Poll;

use codex_pair_calls::Value;
use codex_pair_calls::ops::{Packed, pack};
use codex_pair_core::sys::{Answer, Code, Entry, Handle, Host, Kind, Op, Reply, Stat, locked};
use wasm_bindgen::prelude::wasm_bindgen;

// The build wraps the generated glue in a function, whose argument is this `host`.
#[wasm_bindgen(js_namespace = host)]
extern "C" {
    /// Queues a packed op. With a `kind` that no op has, `t0` is the envelope that ends the call.
    fn request(
        kind: u8,
        t0: Option<&str>,
        t1: Option<&str>,
        bytes: Option<&[u8]>,
        n0: f64,
        n1: f64,
        n2: f64,
        n3: f64,
    );
    // V8 compiles a wrapper for each signature when the module loads, so these five share one.
    fn close(file: f64) -> f64;
    #[wasm_bindgen(js_name = allowLateClose)]
    fn allow_late_close(file: f64) -> f64;
    fn now(_: f64) -> f64;
    fn monotonic(_: f64) -> f64;
    fn random(_: f64) -> f64;
}

/// Delivers the envelope of the call that is running. Returning it would take one more wrapper.
pub fn finish(envelope: &str) {
    request(u8::MAX, Some(envelope), None, None, 0.0, 0.0, 0.0, 0.0);
}

/// The host of one call.
#[derive(Default)]
pub struct WasmHost {
    pub answers: Mutex<Option<Vec<Value>>>,
}

impl Host for WasmHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        let Some(values) = locked(&self.answers).take() else {
            ops.iter().for_each(send);
            return Poll::Pending;
        };
        let mut values = Values(values.into_iter());
        Poll::Ready(ops.iter().map(|op| values.answer(op)).collect())
    }

    fn close(&self, file: Handle) {
        close(file.into());
    }

    fn allow_late_close(&self, file: Handle) {
        allow_late_close(file.into());
    }

    fn is_native(&self) -> bool {
        false
    }

    fn now(&self) -> u64 {
        now(0.0) as u64
    }

    fn monotonic(&self) -> u64 {
        monotonic(0.0) as u64
    }

    fn random(&self) -> u32 {
        random(0.0) as u32
    }
}

fn send(op: &Op<'_>) {
    let Packed { kind, texts: [t0, t1], bytes, numbers: [n0, n1, n2, n3], .. } = pack(*op);
    request(kind, t0, t1, bytes, n0, n1, n2, n3);
}

/// The answers, one after the other. Each is an error's code, or `null` and then the reply's values.
struct Values(std::vec::IntoIter<Value>);

impl Values {
    fn answer(&mut self, op: &Op<'_>) -> Answer {
        if let Some(Value::Text(code)) = self.0.next() {
            return Err(Code::from_name(&code));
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
        match self.0.next() {
            Some(Value::Bytes(bytes)) => bytes,
            Some(Value::Text(text)) => text.into_bytes(),
            _ => panic!("the host owes bytes"),
        }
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
        let listing = self.bytes();
        let entry = |(letter, name): (&u8, &[u8])| {
            let kind = match letter {
                b'f' => Kind::File,
                b'd' => Kind::Folder,
                b'l' => Kind::Link,
                _ => Kind::Special,
            };
            Entry { name: String::from_utf8_lossy(name).into_owned(), kind }
        };
        listing.split(|&byte| byte == 0).filter_map(<[u8]>::split_first).map(entry).collect()
    }
}
