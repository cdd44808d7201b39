//! The wasm-bindgen binding. It knows no call by name: see `codex-pair-calls`.
//!
//! JavaScript pushes values onto one stack, then calls [`start`] to make them a call's arguments, or
//! [`resume`] to make them the answers that a call waits for. Either runs the call until it has
//! delivered its envelope, or asked for more ops. The other side is `js/internal/wasm/`.

mod host;

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use codex_pair_calls::{Job, Thread, Value};
use codex_pair_core::sys::locked;
use wasm_bindgen::prelude::wasm_bindgen;

use self::host::WasmHost;

type Run = (Job, Arc<WasmHost>);

/// The default allocator is one large function, which V8 goes on optimising while a hook wants to exit.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

static THREAD: OnceLock<Arc<Thread>> = OnceLock::new();

thread_local! {
    static STACK: Cell<Vec<Value>> = const { Cell::new(Vec::new()) };
    /// The calls that wait for answers, by the small numbers that JavaScript gave them.
    static WAITING: RefCell<Vec<Option<Run>>> = const { RefCell::new(Vec::new()) };
}

/// Readies the module, and delivers the version and table hash that the build set. Call it first.
#[wasm_bindgen]
pub fn attach(pid: u32, windows: bool) {
    THREAD.get_or_init(|| Arc::new(Thread::new(pid, windows)));
    host::finish(option_env!("CODEX_PAIR_VERSION").unwrap_or("unknown"));
}

fn push(value: Value) {
    let mut stack = STACK.take();
    stack.push(value);
    STACK.set(stack);
}

/// Empties the stack, where a push that threw has left part of a list.
#[wasm_bindgen]
pub fn clear() {
    STACK.take();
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
    let thread = THREAD.get().expect("the module is attached").clone();
    advance(id, (codex_pair_calls::start(name, STACK.take(), host.clone(), thread), host));
}

/// Answers the ops that call `id` has asked for.
#[wasm_bindgen]
pub fn resume(id: usize) {
    let run = WAITING.with_borrow_mut(|waiting| waiting[id].take()).expect("the call is waiting");
    *locked(&run.1.answers) = Some(STACK.take());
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
