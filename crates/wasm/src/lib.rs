//! The wasm-bindgen binding. It knows no call by name: see `codex-pair-calls`.
//!
//! JavaScript pushes values onto one stack, then calls [`start`] to make them a call's arguments, or
//! [`resume`] to make them the answers that a call waits for. Either runs the call until it has
//! delivered its envelope, or asked for more ops. The other side is `js/internal/wasm/`.

mod host;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use codex_pair_calls::{Args, Job, Value};
use codex_pair_core::{Io, Session};
use wasm_bindgen::prelude::wasm_bindgen;

use self::host::WasmHost;

type Run = (Job, Arc<WasmHost>);

/// The default allocator is one large function, which V8 goes on optimising while a hook wants to exit.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

static SESSION: OnceLock<Arc<Session>> = OnceLock::new();

thread_local! {
    static STACK: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
    /// The calls that wait for answers, by the small numbers that JavaScript gave them.
    static WAITING: RefCell<Vec<Option<Run>>> = const { RefCell::new(Vec::new()) };
}

/// Readies the module. Call it once, before anything else.
#[wasm_bindgen]
pub fn attach(pid: u32, windows: bool) {
    SESSION.get_or_init(|| Arc::new(Session::new(pid, windows)));
}

fn push(value: Value) {
    STACK.with_borrow_mut(|stack| stack.push(value));
}

/// Pushes `null`.
#[wasm_bindgen(js_name = pushNull)]
pub fn push_null() {
    push(Value::Null);
}

/// Pushes a number.
#[wasm_bindgen(js_name = pushNumber)]
pub fn push_number(number: f64) {
    push(Value::Number(number));
}

/// Pushes a string.
#[wasm_bindgen(js_name = pushText)]
pub fn push_text(text: String) {
    push(Value::Text(text));
}

/// Pushes a copy of some bytes.
#[wasm_bindgen(js_name = pushBytes)]
pub fn push_bytes(bytes: Vec<u8>) {
    push(Value::Bytes(bytes));
}

/// Begins a call under the free number `id`.
#[wasm_bindgen]
pub fn start(id: usize, name: String) {
    let host = Arc::new(WasmHost::default());
    let io = Io::new(host.clone(), SESSION.get().expect("the module is attached").clone());
    advance(id, (codex_pair_calls::start(name, io, Args(STACK.take())), host));
}

/// Answers the ops that call `id` has asked for.
#[wasm_bindgen]
pub fn resume(id: usize) {
    let run = WAITING.with_borrow_mut(|waiting| waiting[id].take()).expect("the call is waiting");
    run.1.answer(STACK.take());
    advance(id, run);
}

fn advance(id: usize, mut run: Run) {
    if let Poll::Ready(envelope) = run.0.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        return host::finish(&envelope);
    }
    WAITING.with_borrow_mut(|waiting| {
        if waiting.len() <= id {
            waiting.resize_with(id + 1, || None);
        }
        waiting[id] = Some(run);
    });
}
