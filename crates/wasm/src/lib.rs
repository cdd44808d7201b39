//! The wasm-bindgen binding of the whole API. It knows no call by name: see `codex-pair-calls`.
//!
//! WebAssembly has no file system, so a [`Call`] runs until it needs one, asks JavaScript for the
//! operations, and returns. JavaScript performs them and advances the call with the answers.
//! The other side is `js/backend/wasm/driver.js`.

mod host;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use codex_pair_calls::{Job, Thread, Value};
use codex_pair_core::sys::locked;
use wasm_bindgen::prelude::wasm_bindgen;

use self::host::WasmHost;

/// The default allocator is one large function, and `process.exit` has to wait while V8 optimises it.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

static THREAD: OnceLock<Arc<Thread>> = OnceLock::new();

/// The package's version and the hash of its call table, which the build sets.
#[wasm_bindgen]
pub fn version() -> String {
    option_env!("CODEX_PAIR_VERSION").unwrap_or("unknown").to_owned()
}

/// Readies the module. Call it before the first [`Call`].
#[wasm_bindgen]
pub fn attach(pid: u32, windows: bool) {
    THREAD.get_or_init(|| Arc::new(Thread::new(pid, windows)));
}

/// A call's arguments, or the answers to its operations.
#[wasm_bindgen]
#[derive(Default)]
pub struct Values(Vec<Value>);

#[wasm_bindgen]
impl Values {
    /// An empty list.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `null`.
    #[wasm_bindgen(js_name = pushNull)]
    pub fn push_null(&mut self) {
        self.0.push(Value::Null);
    }

    /// Adds a number.
    #[wasm_bindgen(js_name = pushNumber)]
    pub fn push_number(&mut self, number: f64) {
        self.0.push(Value::Number(number));
    }

    /// Adds a string.
    #[wasm_bindgen(js_name = pushText)]
    pub fn push_text(&mut self, text: String) {
        self.0.push(text.into());
    }

    /// Adds bytes.
    #[wasm_bindgen(js_name = pushBytes)]
    pub fn push_bytes(&mut self, bytes: Vec<u8>) {
        self.0.push(Value::Bytes(bytes));
    }
}

/// A call under way.
#[wasm_bindgen]
pub struct Call {
    job: Job,
    host: Arc<WasmHost>,
}

#[wasm_bindgen]
impl Call {
    /// The call `name`, which has not begun to run.
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, args: Values) -> Self {
        let thread = THREAD.get().expect("the module is attached").clone();
        let host = Arc::new(WasmHost::default());
        Self { job: codex_pair_calls::start(name, args.0, host.clone(), thread), host }
    }

    /// Whether the operations that it has just asked for must be performed at once.
    #[wasm_bindgen(getter, js_name = isBlocking)]
    pub fn is_blocking(&self) -> bool {
        self.host.is_blocking.load(Relaxed)
    }

    /// Runs until the call ends, and gives its envelope, or until it has asked for more operations.
    pub fn advance(&mut self, answers: Option<Values>) -> Option<String> {
        *locked(&self.host.answers) = answers.map(|answers| answers.0);
        match self.job.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(envelope) => Some(envelope),
            Poll::Pending => None,
        }
    }
}
