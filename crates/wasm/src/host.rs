//! The WASM host: it hands each `Op` to JavaScript, suspends, and reads the answers off the stack.

use std::sync::Mutex;
use std::task::Poll;

use codex_pair_calls::Value;
use codex_pair_core::Code;
use codex_pair_core::host::{Answer, Entry, Handle, Host, Kind, Op, Reply, Stat};
use wasm_bindgen::prelude::wasm_bindgen;

// The build wraps the generated glue in a function, whose argument is this `host`.
#[wasm_bindgen(js_namespace = host)]
extern "C" {
    /// Queues an op. `kind` indexes the table in `js/internal/wasm/ops.js`, which says what the rest mean.
    fn request(kind: u8, path: Option<&str>, bytes: Option<&[u8]>, a: f64, b: f64, c: f64, d: f64);
    // V8 compiles a wrapper for each signature when the module loads, so these three share one.
    fn close(file: f64) -> f64;
    fn now(_: f64) -> f64;
    fn random(_: f64) -> f64;
}

/// Delivers the envelope of the call that is running. Returning it would take one more wrapper.
pub fn finish(envelope: &str) {
    request(u8::MAX, Some(envelope), None, 0.0, 0.0, 0.0, 0.0);
}

/// The host of one call.
#[derive(Default)]
pub struct WasmHost {
    answers: Mutex<Option<Vec<Value>>>,
}

impl WasmHost {
    pub fn answer(&self, values: Vec<Value>) {
        self.swap(Some(values));
    }

    fn swap(&self, values: Option<Vec<Value>>) -> Option<Vec<Value>> {
        std::mem::replace(&mut *self.answers.lock().ok()?, values)
    }
}

impl Host for WasmHost {
    fn perform(&self, ops: &[Op<'_>]) -> Poll<Vec<Answer>> {
        let Some(values) = self.swap(None) else {
            ops.iter().for_each(send);
            return Poll::Pending;
        };
        let mut values = Values(values.into_iter());
        Poll::Ready(ops.iter().map(|op| values.answer(op)).collect())
    }

    fn close(&self, file: Handle) {
        close(file.into());
    }

    fn has_kernel_locks(&self) -> bool {
        false
    }

    fn now(&self) -> u64 {
        now(0.0) as u64
    }

    fn random(&self) -> u32 {
        random(0.0) as u32
    }
}

fn send(op: &Op<'_>) {
    let on_file = |kind, file: Handle, b, c, d| request(kind, None, None, file.into(), b, c, d);
    let on_path = |kind, path, a: u32, b: u32| request(kind, Some(path), None, a.into(), b.into(), 0.0, 0.0);
    let on_paths = |kind, from, to: &str| request(kind, Some(from), Some(to.as_bytes()), 0.0, 0.0, 0.0, 0.0);
    match *op {
        Op::Open { path, access, mode } => on_path(0, path, access as u32, mode),
        Op::Read { file, offset, len } => on_file(1, file, offset as f64, len as f64, 0.0),
        Op::Write { file, bytes } => request(2, None, Some(bytes), file.into(), 0.0, 0.0, 0.0),
        Op::Copy { file, offset, len, to } => on_file(3, file, offset as f64, len as f64, to.into()),
        Op::Truncate { file, len } => on_file(4, file, len as f64, 0.0, 0.0),
        Op::Flush { file } => on_file(5, file, 0.0, 0.0, 0.0),
        Op::SetMode { file, mode } => on_file(6, file, mode.into(), 0.0, 0.0),
        Op::SetOwner { file, uid, gid } => on_file(7, file, uid.into(), gid.into(), 0.0),
        Op::TryLock { file, .. } => on_file(8, file, 0.0, 0.0, 0.0),
        Op::FileStat { file } => on_file(9, file, 0.0, 0.0, 0.0),
        Op::Stat { path, follow } => on_path(10, path, follow.into(), 0),
        Op::List { path } => on_path(11, path, 0, 0),
        Op::ReadLink { path } => on_path(12, path, 0, 0),
        Op::Rename { from, to } => on_paths(13, from, to),
        Op::Link { from, to } => on_paths(14, from, to),
        Op::Unlink { path } => on_path(15, path, 0, 0),
        Op::MakeDir { path, mode } => on_path(16, path, mode, 0),
        Op::RemoveDir { path } => on_path(17, path, 0, 0),
        Op::Probe { pid } => on_file(18, pid, 0.0, 0.0, 0.0),
        Op::Sleep { ms } => request(19, None, None, ms as f64, 0.0, 0.0, 0.0),
    }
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
            Op::Read { .. } | Op::ReadLink { .. } => Reply::Bytes(self.bytes()),
            Op::Write { .. } | Op::Copy { .. } | Op::TryLock { .. } => Reply::Count(self.number() as u64),
            Op::FileStat { .. } | Op::Stat { .. } => Reply::Stat(self.stat()),
            Op::List { .. } => Reply::Entries(self.entries()),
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
